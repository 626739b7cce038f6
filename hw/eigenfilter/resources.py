def fits(folding, part):
    return True
