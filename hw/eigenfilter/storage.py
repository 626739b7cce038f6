"""The most that is kept in the fabric. Anything larger goes to block RAM."""

from eigenlattice.golden.eigenfilter.folding import Folding

LARGEST_BANK = 2
"""Weights. In block RAM, each reader has its own copy."""
LONGEST_RING = 8
"""Spare stages in a ring of accumulators."""
LONGEST_LINE = 32
"""Stages in any other delay line."""
LARGEST_DIRECTORY = 1024
"""Entries in the table of places and initial values."""
RING_STAGES = 4
"""Of a ring's stages, these do the adding and saturating."""


def longest_wait(folding: Folding) -> int:
    """Stages of a residual's wait for its neuron's output.

    Block RAM is what limits a folded core, so residuals get it only where the rings do not.
    """
    spare = folding.interval > LARGEST_BANK and folding.interval - RING_STAGES <= LONGEST_RING
    return LONGEST_RING if spare else LONGEST_LINE
