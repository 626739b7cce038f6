"""The figures of the FPGA family, Xilinx's 7 series, that both models and circuits need."""

DSP_A_BITS = 25
DSP_B_BITS = 18
DSP_SUM_BITS = 48
"""A DSP48E1 multiplies signed words of the first two widths, and adds in the third."""
DSP_CLOCKS = 3
"""Its input, product and sum registers."""
LONGEST_CASCADE = 8
"""Products that sum from one DSP to the next. An adder tree joins longer sums."""

BLOCK_RAM_BITS = 18
"""Wider ports of a RAMB18E1 are not safe in the open flow."""
BLOCK_RAM_WORDS = 1024
BLOCK_RAM_SHAPES = {18: 1024, 9: 2048, 4: 4096, 2: 8192, 1: 16384}
"""The words that one holds at each width."""
BANK_LEAD = 2
"""Clocks for an address to reach all the block RAMs of a deep memory."""

LUT_INPUTS = 6
LUT_CHOICES = 4
"""One LUT chooses among four."""

MOST_RAM_WORDS_IN_FABRIC = 16
MOST_WORDS_IN_LUTS = 64
"""The deepest LUT RAM."""
MOST_ROM_BITS_IN_FABRIC = 256 * BLOCK_RAM_BITS
"""72 LUTs: well under a block RAM's share of a part, which is 190."""
LONGEST_DELAY_IN_FABRIC = 32


def limbs(bits: int, port: int) -> int:
    """The pieces of a signed word for a DSP's port. All but the top one need a sign bit of 0."""
    return max(1, -(-(bits - 1) // (port - 1)))


def bank_clocks(words: int) -> int:
    """What a read of a memory takes beyond that of one block RAM, at a fast clock.

    Each level of multiplexers takes a clock. Two block RAMs need none: each has half of every word.
    """
    banks = -(-words // BLOCK_RAM_WORDS)
    return (BANK_LEAD + ((banks - 1).bit_length() + 1) // 2) * (banks > 2)


def block_rams(bits: int, words: int) -> int:
    """The RAMB18E1 that hold a memory with two ports."""
    whole, rest = divmod(bits, BLOCK_RAM_BITS)

    def fewest(bits: int) -> int:
        return min(-(-bits // wide) * -(-words // deep) for wide, deep in BLOCK_RAM_SHAPES.items())

    return whole * fewest(BLOCK_RAM_BITS) + fewest(rest)
