"""The running sums of all samples, and their copy for the solver."""

from typing import Any, NamedTuple

from amaranth.hdl import Cat, Module, Mux, Signal, Value, signed
from amaranth.lib import data

from eigenlattice.golden.covariance.folding import PRODUCT_FRACTION, bits_for
from eigenlattice.golden.covariance.parameters import CovarianceParameters
from eigenlattice.golden.target import LUT_INPUTS, MOST_WORDS_IN_LUTS
from eigenlattice.hw.banked_ram import deep_ram, read_clocks
from eigenlattice.hw.covariance.accumulators import BlockSums
from eigenlattice.hw.covariance.blocks import TREATMENT
from eigenlattice.hw.covariance.tiles import Factors, drained_slot
from eigenlattice.hw.digits import Digits
from eigenlattice.hw.pipeline import Taps, delayed, registered, stage


class Copy(NamedTuple):
    """A sum for the solver's memory, as `Solver` takes it. `complete` follows the last one."""

    valid: Value
    address: Value
    word: Value
    guard: Value
    complete: Value


class Sums:
    """A plan. A copy is complete `latency` clocks after the last factors of its block."""

    def __init__(self, parameters: CovarianceParameters) -> None:
        self._folding = folding = parameters.folding
        self._layout = parameters.routines.layout
        self._pipelined = fast = folding.is_fast
        self._bits = PRODUCT_FRACTION + folding.count_bits + 2 + 2 * folding.winograd
        self._digits = Digits.of(self._bits) if fast else Digits((self._bits,))
        self._accumulators = BlockSums(folding)
        self._read_clocks = read_clocks(folding.slots, fast)
        self._kept_at = self._read_clocks + fast
        self._address_at = max(1, self._accumulators.latency - self._kept_at)
        self._added_at = self._kept_at + 1 + self._digits.skew
        assert self._added_at < folding.tiles * folding.tile_clocks, "a sum is read too soon"
        self.latency = self._address_at + folding.accumulators + self._added_at + fast

    def __call__(self, m: Module, factors: Factors, forget: Value) -> Copy:
        folding, at = self._folding, self._added_at
        ends = Taps(m, factors.ends, "tile_ends", reset=True)
        block_sum = self._accumulators(m, factors, ends, forget)
        m = stage(m, "sums", f"sum = (sum >> halves) + the block's sum, in {self._bits} bits")

        begins, slots = ends[self._address_at - 1], folding.slots
        slot, draining = drained_slot(m, folding, begins)
        held = Signal(TREATMENT, name="treatment", reset_less=True)
        coming = delayed(m, factors.treatment, self._address_at - 1, "coming")
        with m.If(begins):
            m.d.sync += held.eq(coming)
        valid = Taps(m, draining, "valid", reset=True)
        slots_at, treatment = Taps(m, slot, "slot"), Taps(m, held, "treatment")

        fast, digits = self._pipelined, self._digits
        memory = deep_ram(
            m, "memory", signed(self._bits), slots, fast, block=slots > MOST_WORDS_IN_LUTS
        )
        old, how = memory.read(slot, "old"), treatment[self._read_clocks]
        kept = delayed(m, Mux(how.replaces, 0, Mux(how.halves, old >> 1, old)), fast, "kept")
        wait = self._address_at + self._kept_at - self._accumulators.latency
        block = digits.skewed(m, delayed(m, block_sum, wait, "block"), "block_digit")
        added = digits.added(m, "total", block, digits.skewed(m, kept, "kept_digit"))
        total = digits.aligned(m, added, "total_digit")
        memory.write(slots_at[at], total, valid[at])

        at += fast
        destination = self._destination(m, slots_at[at - self._read_clocks])
        counted = valid[at] & destination.is_count
        copies = valid[at] & treatment[at].copies
        return Copy(
            copies & destination.wanted,
            destination.address,
            delayed(m, total, self._pipelined, "copy"),
            self._guard(m, total, counted, forget),
            registered(m, copies & destination.is_count, "copied", reset=True),
        )

    def _destination(self, m: Module, slot: Value) -> Any:
        layout = self._layout
        entry = data.StructLayout({"address": bits_for(layout.words), "wanted": 1, "is_count": 1})
        entries = [
            {"address": each.address, "wanted": 1, "is_count": each.address == layout.count.base}
            if each
            else {}
            for each in layout.drained()
        ]
        words = [entry.const(each).as_bits() for each in entries]
        table = deep_ram(m, "destinations", entry, len(words), self._pipelined, init=words)
        return table.read(slot, "destination")

    def _guard(self, m: Module, total: Value, counted: Value, forget: Value) -> Value:
        """It goes by the count before the block, and is known a clock before the first sum."""
        guard = Signal(range(3), name="guard_steps", reset_less=True)
        tops = (total[PRODUCT_FRACTION + limit :] for limit in self._folding.guard_limits)
        few, fewer = (
            ~delayed(m, _any_of_each_six(top), self._pipelined, name).any()
            for top, name in zip(tops, ("many", "several"), strict=True)
        )
        with m.If(forget | counted):
            m.d.sync += guard.eq(Mux(forget | fewer, 2, few))
        return guard


def _any_of_each_six(bits: Value) -> Value:
    return Cat(bits[low : low + LUT_INPUTS].any() for low in range(0, len(bits), LUT_INPUTS))
