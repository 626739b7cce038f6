"""What the accumulators multiply: the samples as they come, or a stored block, tile by tile."""

from typing import Any, NamedTuple

from amaranth.hdl import Cat, Const, Module, Mux, Signal, Value

from eigenlattice.golden.covariance.folding import Folding, bits_for
from eigenlattice.golden.eigenfilter.parameters import SAMPLE
from eigenlattice.golden.target import MOST_WORDS_IN_LUTS
from eigenlattice.hw.banked_ram import BankedRam, deep_ram, read_clocks
from eigenlattice.hw.covariance.blocks import ENDS_AT, TREATMENT, Blocks
from eigenlattice.hw.covariance.intake import Intake, counter
from eigenlattice.hw.pipeline import Taps, delayed, registered, stage
from eigenlattice.hw.target import Ram

LIVE_AT = ENDS_AT + 2
"""From a transfer until its `Factors`."""
SPREADING_CLOCKS = 2
"""A stored sample goes to a whole row of multipliers, through a tree of registers."""


class Factors(NamedTuple):
    """For each lane, or each sample of a pair: two groups of inputs, and whether they count.

    If not, the `rows` are 0, and a pair's `columns` too.
    """

    rows: list[list[Value]]
    columns: list[list[Value]]
    counted: list[Value]
    ends: Value
    """These are the last of a tile."""
    treatment: Any
    diagonal: Value = Const(1)
    """The rows and the columns are the same group."""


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
    return 2 * folding.groups * folding.tile_clocks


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
    words, fast, bits = _store_words(folding), folding.is_fast, len(intake.fresh)
    labels = ("_even", "_odd") if folding.paired else ("",)
    stores = [
        deep_ram(m, f"samples{label}", bits, words, fast, block=words > MOST_WORDS_IN_LUTS)
        for label in labels
    ]
    parity, address = place[: folding.paired], Cat(place[folding.paired :], intake.group[2])
    for number, store in enumerate(stores):
        store.write(address, intake.x[2], storing & (parity == number) if labels[1:] else storing)

    running, leftmost = Signal(name="running"), Signal(init=1, name="leftmost")
    sample, ends = counter(m, "sample", folding.tile_clocks, running)
    row, last_row = counter(m, "row_group", folding.groups, ends & leftmost)
    column = Signal.like(row, name="column_group")
    with m.If(ends):
        m.d.sync += column.eq(Mux(leftmost, Mux(last_row, 0, row + 1), column - 1))
    # A tile lasts four clocks or more.
    m.d.sync += leftmost.eq(column == 0)
    m.d.sync += running.eq(blocks.ends | running & ~(ends & leftmost & last_row))

    reading, late = read_clocks(words, fast), stored_at(folding) - ENDS_AT - 1
    length, ran = registered(m, blocks.length, "length"), registered(m, running, "ran")

    def spread(store: Ram | BankedRam, group: Value, skips: Value, name: str) -> list[Value]:
        word = Mux(skips, 0, store.read(Cat(sample, ~bank, group), f"{name}_word"))
        word = registered(m, delayed(m, word, late - reading - 1, name), name, keep=fast)
        return values_of(word, SAMPLE.bits)

    rows, columns, counted = [], [], []
    for number, (label, store) in enumerate(zip(labels, stores, strict=True)):
        within = Cat(Const(number, folding.paired), sample) - length
        counts = registered(m, within[-1], f"within{label}") & ran
        skips = delayed(m, ~counts, reading - 1, f"skips{label}")
        rows.append(spread(store, row, skips, f"rows{label}"))
        columns.append(spread(store, column, skips if labels[1:] else Const(0), f"columns{label}"))
        counted.append(delayed(m, counts, late - 1, f"counted{label}"))
    return Factors(
        rows,
        columns,
        counted,
        delayed(m, ends, late, "ends", reset=True),
        TREATMENT(delayed(m, blocks.treatment, late + 1, "treatment")),
        delayed(m, row == column, late, "diagonal") if folding.paired else Const(0),
    )


def drained_slot(m: Module, folding: Folding, begins: Value) -> tuple[Value, Value]:
    """From the clock after `begins`: the slot of each sum of a tile, and whether there is one."""
    draining = Signal(name="draining")
    slot, last = counter(m, "slot", folding.slots, draining)
    if folding.tiles > 1:
        _, last = counter(m, "place", folding.accumulators, draining)
    m.d.sync += draining.eq(begins | draining & ~last)
    return slot, draining
