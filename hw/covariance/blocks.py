"""Counts the samples into blocks, and decides what is done with each block's sums."""

from amaranth.hdl import Cat, Module, Mux, Signal, Value
from amaranth.lib import data

from eigenlattice.golden.covariance.parameters import CovarianceParameters
from eigenlattice.hw.pipeline import Taps, named, registered, stage

ENDS_AT = 2
TREATMENT = data.StructLayout({"replaces": 1, "halves": 1, "copies": 1})
"""A block replaces the running sums or adds to them, maybe halved. The solver may get a copy."""


class Blocks:
    """`learning` marks each transfer that counts, at time 1. `flush` ends a block early, for the
    solver. `forget` starts afresh, and `swap` asks for the newest weights.

    `filled` is the place of a transfer in its block, in samples, at time 1. `ends` and `swaps`
    are high at time 2 of a block's last transfer, the second if the weights change after it. The
    block's `length` and `treatment` hold from then on. `seen` tells that there is any sample.
    """

    def __init__(
        self,
        m: Module,
        parameters: CovarianceParameters,
        *,
        learning: Value,
        flush: Value,
        forget: Value,
        swap: Value,
        track: Value,
        memory: Value,
    ) -> None:
        folding = parameters.folding
        lanes, samples = folding.lanes, folding.block * folding.lanes
        m = stage(
            m,
            "block",
            f"A block has {samples} samples, and the solver gets the sums after every "
            f"{parameters.update_blocks} blocks.\nThe sums halve after memory / 2 samples with "
            f"`track`, and else after 2^{folding.count_bits - 1}.",
        )
        self.filled = filled = Signal(range(samples), name="filled", reset_less=True)
        self.length = Signal(range(samples + 1), name="length", reset_less=True)
        self.treatment = treatment = Signal(TREATMENT, name="treatment", reset_less=True)
        self.seen = Signal(name="seen", reset_less=True)
        full, begun, summed = (Signal(name=n, reset_less=True) for n in ("full", "begun", "summed"))
        ending = named(m, learning & full | flush, "ending")
        with m.If(learning):
            m.d.sync += filled.eq(filled + lanes)
            m.d.sync += [full.eq(filled == samples - 2 * lanes), begun.eq(~full)]
        with m.If(flush | forget | learning & full):
            m.d.sync += filled.eq(0)
        with m.If(flush | forget):
            m.d.sync += [full.eq(0), begun.eq(0)]
        self.ends = registered(m, ending, "ends", reset=True)
        m.d.sync += self.seen.eq(~forget & (self.seen | learning))
        m.d.sync += summed.eq(~forget & (summed | self.ends))

        # A block lasts long enough for these to take a few clocks.
        left = Signal(range(max(2, parameters.update_blocks)), name="blocks_left", reset_less=True)
        due = registered(m, left == 0, "update_due")
        self.swaps = registered(m, learning & full & due | swap, "swaps", reset=True)
        with m.If(forget | registered(m, flush, "flushed")):
            m.d.sync += left.eq(0)
        with m.Elif(self.ends):
            m.d.sync += left.eq(Mux(due, parameters.update_blocks - 1, left - 1))

        old = self._is_old(m, folding.count_bits, forget, track, memory)

        with m.If(ending):
            m.d.sync += [
                self.length.eq(Mux(flush, filled, samples)),
                treatment.replaces.eq(~summed),
                treatment.halves.eq(old & begun),
                treatment.copies.eq(due | flush),
            ]

    def _is_old(self, m: Module, bits: int, forget: Value, track: Value, memory: Value) -> Value:
        """Whether the sums are due to halve, from time 8 of a block's last transfer."""
        cut = max(len(self.length), bits // 2)
        low = Signal(cut + 1, name="since_halving_low", reset_less=True)
        high = Signal(bits - cut, name="since_halving_high", reset_less=True)
        ended = Taps(m, self.ends, "ended", reset=True)
        adds, carries = ended[2], ended[3]
        with m.If(registered(m, forget | self.ends & self.treatment.halves, "halved")):
            m.d.sync += [low.eq(0), high.eq(0)]
        with m.Else():
            with m.If(adds):
                m.d.sync += low.eq(low[:cut] + self.length)
            with m.If(carries):
                m.d.sync += high.eq(high + low[cut])
        twice = Cat(0, low[:cut], high)
        short = registered(m, (twice[: len(memory)] - memory)[-1], "short_of_memory")
        beyond = registered(m, twice[len(memory) :].any(), "beyond_any_memory")
        return registered(m, high[-1] | track & (beyond | ~short), "old")
