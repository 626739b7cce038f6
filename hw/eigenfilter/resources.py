"""What a folding needs of a part, reckoned without building it."""

from typing import NamedTuple

from eigenlattice.golden.eigenfilter.folding import Folding
from eigenlattice.golden.eigenfilter.parameters import OUTPUT_BITS, RESIDUAL, SAMPLE, WEIGHT
from eigenlattice.hw.eigenfilter.accumulators import STORED_BITS
from eigenlattice.hw.eigenfilter.storage import (
    LARGEST_BANK,
    LARGEST_DIRECTORY,
    LONGEST_LINE,
    LONGEST_RING,
    RING_STAGES,
    longest_wait,
)
from eigenlattice.hw.eigenfilter.timing import Timing
from eigenlattice.hw.eigenfilter.token import token_layout
from eigenlattice.hw.pipeline import BLOCK_RAM_WIDTH
from eigenlattice.hw.streams import MOST_IN_FLIP_FLOPS

BLOCK_RAM_DEPTH = 1024
# Flip-flops outside the delay lines, rounded up from synthesis.
CELL, NEURON, CONTEXT, LANE, CONTROL = 260, 1000, 75, 300, 700


class Needs(NamedTuple):
    flip_flops: int
    block_rams: int


def needs(folding: Folding) -> Needs:
    """An estimate from above. LUTs number about a quarter of the flip-flops, and never limit."""
    lanes, neurons, interval = folding.lanes, folding.neurons, folding.interval
    timing = Timing(folding)
    token, residuals = token_layout(folding).size, RESIDUAL.bits * lanes
    in_flight = timing.push_at // interval + 3
    bank_depth = 3 << (interval - 1).bit_length()
    entries = folding.inputs * (folding.components + 1)
    stores = [  # how many, bits wide, words deep, and whether in block RAM
        (2 * neurons * lanes, WEIGHT.bits, bank_depth, interval > LARGEST_BANK),
        (lanes, WEIGHT.bits, 3 * folding.input_folds, folding.input_folds > LARGEST_BANK),
        (
            neurons,
            STORED_BITS * lanes,
            max(interval - RING_STAGES, 0),
            interval - RING_STAGES > LONGEST_RING,
        ),
        (neurons, residuals, timing.y_at + 1, timing.wait > longest_wait(folding)),
        (neurons, token, timing.y_at + 2, timing.wait >= LONGEST_LINE),
        (lanes, 42, folding.input_folds, folding.input_folds - 1 > LONGEST_LINE),
        (1, residuals + token + BLOCK_RAM_WIDTH, timing.lap_wait, timing.lap_wait > LONGEST_LINE),
        (1, OUTPUT_BITS * folding.components + 1, in_flight, in_flight > MOST_IN_FLIP_FLOPS),
        (entries > LARGEST_DIRECTORY, 2 * BLOCK_RAM_WIDTH, entries, True),
    ]
    flip_flops = (
        CONTROL
        + SAMPLE.bits * folding.inputs
        + lanes * LANE
        + neurons * (NEURON + folding.neuron_folds * CONTEXT + lanes * CELL)
        + OUTPUT_BITS * folding.components * in_flight // 2
    )
    block_rams = 0
    for count, bits, depth, in_ram in stores:
        flip_flops += count * bits * (1 if in_ram else depth)
        block_rams += in_ram * count * -(-bits // BLOCK_RAM_WIDTH) * -(-depth // BLOCK_RAM_DEPTH)
    return Needs(flip_flops, block_rams)
