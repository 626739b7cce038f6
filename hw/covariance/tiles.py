"""What the accumulators multiply: the samples as they come, or a stored block, tile by tile."""

from typing import Any, NamedTuple

from amaranth.hdl import Cat, Module, Mux, Signal, Value

from eigenlattice.golden.covariance.folding import Folding, bits_for
from eigenlattice.golden.eigenfilter.parameters import SAMPLE
from eigenlattice.golden.target import MOST_WORDS_IN_LUTS
from eigenlattice.hw.banked_ram import deep_ram, read_clocks
from eigenlattice.hw.covariance.blocks import ENDS_AT, TREATMENT, Blocks
from eigenlattice.hw.covariance.intake import Intake, counter
from eigenlattice.hw.pipeline import Taps, delayed, registered, stage

LIVE_AT = ENDS_AT + 2
"""From a transfer until its `Factors`."""
SPREADING_CLOCKS = 2
"""A stored sample goes to a whole row of multipliers, through a tree of registers."""


class Factors(NamedTuple):
    """For each lane: two groups of inputs, and whether they count. If not, the `rows` are 0."""

    rows: list[list[Value]]
    columns: list[list[Value]]
    counted: list[Value]
    ends: Value
    """These are the last of a tile."""
    treatment: Any


def values_of(word: Value, bits: int) -> list[Value]:
    return [word[low : low + bits].as_signed() for low in range(0, len(word), bits)]


def live(m: Module, intake: Intake, blocks: Blocks, learning: list[Value]) -> Factors:
    m = stage(m, "learned", "The samples that count, and zeros between them.")
    bits, clocks = len(intake.fresh) // len(learning), LIVE_AT - ENDS_AT
    rows, counted = [], []
    for lane, learns in enumerate(learning):
        counts = Taps(m, learns, f"counts{lane}", reset=True)
        sample = intake.x[2].word_select(lane, bits)
        sample = Mux(registered(m, ~learns, f"skips{lane}"), 0, sample)
        # The multipliers lie far apart, and a register of their own can be copied among them.
        sample = registered(m, registered(m, sample, f"x{lane}"), f"spread_x{lane}", keep=True)
        rows.append(values_of(sample, SAMPLE.bits))
        counted.append(counts[LIVE_AT - 1])
    ends = delayed(m, blocks.ends, clocks, "ends", reset=True)
    treatment = TREATMENT(delayed(m, blocks.treatment, clocks, "treatment"))
    return Factors(rows, rows, counted, ends, treatment)


def _store_words(folding: Folding) -> int:
    return 2 * folding.groups * folding.block


def stored_at(folding: Folding) -> int:
    """From a block's last transfer until the first of its `Factors`."""
    reading = read_clocks(_store_words(folding), folding.is_fast)
    return ENDS_AT + 2 + reading + SPREADING_CLOCKS * folding.is_fast


def stored(m: Module, folding: Folding, intake: Intake, blocks: Blocks, learning: Value) -> Factors:
    """While one block comes in, the block before is read once for each pair of groups."""
    m = stage(m, "tile", f"Holds two blocks, and reads one for {folding.tiles} pairs of groups.")
    bank, storing = Signal(name="bank"), Signal(name="storing")
    place = Signal(bits_for(folding.block) + 1, name="place", reset_less=True)
    m.d.sync += bank.eq(bank ^ blocks.ends)
    m.d.sync += storing.eq(learning | storing & ~intake.closes[2])
    with m.If(learning):
        m.d.sync += place.eq(Cat(blocks.filled, bank))
    words, fast = _store_words(folding), folding.is_fast
    store = deep_ram(m, "samples", len(intake.fresh), words, fast, block=words > MOST_WORDS_IN_LUTS)
    store.write(Cat(place, intake.group[2]), intake.x[2], storing)

    running, diagonal = Signal(name="running"), Signal(init=1, name="diagonal")
    sample, ends = counter(m, "sample", folding.block, running)
    row, last_row = counter(m, "row_group", folding.groups, ends & diagonal)
    column = Signal.like(row, name="column_group")
    with m.If(ends):
        m.d.sync += column.eq(Mux(diagonal, 0, column + 1))
    # A tile lasts four clocks or more.
    m.d.sync += diagonal.eq(column == row)
    m.d.sync += running.eq(blocks.ends | running & ~(ends & diagonal & last_row))

    reading, late = read_clocks(words, fast), stored_at(folding) - ENDS_AT - 1
    within = registered(m, (sample - registered(m, blocks.length, "length"))[-1], "within")
    counts = within & registered(m, running, "ran")
    skips = delayed(m, ~counts, reading - 1, "skips")

    def spread(word: Value, name: str) -> list[list[Value]]:
        word = registered(m, delayed(m, word, late - reading - 1, name), name, keep=fast)
        return [values_of(word, SAMPLE.bits)]

    return Factors(
        spread(Mux(skips, 0, store.read(Cat(sample, ~bank, row), "row_word")), "rows"),
        spread(store.read(Cat(sample, ~bank, column), "column_word"), "columns"),
        [delayed(m, counts, late - 1, "counted")],
        delayed(m, ends, late, "ends", reset=True),
        TREATMENT(delayed(m, blocks.treatment, late + 1, "treatment")),
    )
