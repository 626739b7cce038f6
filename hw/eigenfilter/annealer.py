"""The count of samples that sets every rate, and the detector that holds it or starts it anew."""

from amaranth.hdl import Cat, Module, Mux, Signal
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from eigenlattice.golden.eigenfilter.folding import SangerFolding
from eigenlattice.golden.eigenfilter.parameters import MEAN_GUARD_BITS
from eigenlattice.golden.eigenfilter.schedule import (
    LAST_WINDOW,
    LULL_LEVELS,
    MATURE_BITS,
    SURGE_LEVELS,
    TRACKING_BITS,
    SangerSchedule,
)
from eigenlattice.hw.eigenfilter.token import token_layout
from eigenlattice.hw.normalizer import MaxBit
from eigenlattice.hw.pipeline import Taps, delayed, describe, registered

HEARD = data.StructLayout({"audible": 1, "loud": 1, "surge": 1})
"""What the first neuron's output did in a block."""
MOST_QUARTERINGS = MEAN_GUARD_BITS // 2


class SangerAnnealer(wiring.Component):
    """Counts samples, and gives the rates of the one that is up next, `latency` clocks later.

    tick: a sample has been learned from.  track, restart: as the registers.
    block_ends, heard: the sample ends a block, and what was heard in the block before.
    adapt: the neurons may learn.  starts, ends: the first and the last sample of a window.
    mean_adapt, quarterings: the mean may learn, and at a rate of 4^-quarterings.
    """

    def __init__(self, schedule: SangerSchedule) -> None:
        self._schedule, self._length = schedule, MaxBit(MOST_QUARTERINGS + 1)
        self.latency = 1 + self._length.latency
        super().__init__(
            {
                "tick": In(1),
                "track": In(1),
                "restart": In(1),
                "block_ends": In(1),
                "heard": In(HEARD),
                "adapt": Out(1),
                "starts": Out(1, init=1),
                "ends": Out(1),
                "mean_adapt": Out(1),
                "quarterings": Out(range(MOST_QUARTERINGS + 1)),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        describe(m, "Windows grow with the count t. A lull holds t, and a surge clears it.")
        schedule = self._schedule
        count = Signal(schedule.count_bits)
        mature = Signal()
        holding = Signal()
        # Short carry chains. The middle bits move seldom, so a register can note them full.
        low, middle, high = count[:2], count[2 : TRACKING_BITS - 1], count[TRACKING_BITS - 1 :]
        carries = Signal()
        wraps = carries & registered(m, middle.all(), "middle_full")
        following = registered(m, high + 1, "following")
        with m.If(self.tick & ~holding):
            m.d.sync += [low.eq(low + 1), carries.eq(low == 2)]
            with m.If(carries):
                m.d.sync += middle.eq(middle + 1)
            with m.If(self.track):
                m.d.sync += high.eq(high.any() | wraps)
            with m.Elif(wraps):  # The top bit stays set.
                m.d.sync += high.eq(Cat(following[:-2], high[-1] | following[-2]))
        with m.If(self.tick):
            m.d.sync += mature.eq(count[MATURE_BITS:].any())
        with m.If(self.tick & self.block_ends):
            goes_on = self.heard.audible & (self.track | self.heard.loud)
            m.d.sync += holding.eq(mature & ~goes_on)
        with m.If(self.restart | (self.tick & self.block_ends & mature & self.heard.surge)):
            m.d.sync += [count.eq(0), carries.eq(0), mature.eq(0), holding.eq(0)]

        digits = [count[2 * digit :][:2].any() for digit in range(MOST_QUARTERINGS)]
        digits = registered(m, Cat(digits, count[MEAN_GUARD_BITS:].any()), "base_4_digits")
        m.submodules.length = self._length
        m.d.comb += [self._length.value.eq(digits), self.quarterings.eq(self._length.position)]
        warm = digits[schedule.warm_up.bit_length() // 2 :].any()

        def beyond(window: int) -> int:
            """The least bits in a count whose window is longer."""
            return next(bits for bits, each in enumerate(schedule.windows) if each > window)

        mask = [not beyond(bit) or count[beyond(bit) - 1 :].any() for bit in range(LAST_WINDOW)]
        full = registered(m, count[:LAST_WINDOW] | ~Cat(mask), "full")
        flags = {
            "adapt": warm,
            "mean_adapt": warm | ~digits.any(),
            "ends": warm & full.all() & ~registered(m, holding, "held"),
        }
        for name, flag in flags.items():
            m.d.comb += getattr(self, name).eq(delayed(m, flag, self.latency - 1, name))
        with m.If(delayed(m, self.tick, self.latency, "tick") & self.adapt):
            m.d.sync += self.starts.eq(self.ends)
        with m.If(delayed(m, self.restart, self.latency, "restart")):
            m.d.sync += self.starts.eq(1)
        return m


class OnsetDetector(wiring.Component):
    """Listens to the first neuron for a silence, or a level far from the loudest window's.

    token, level, audible: a sample, its power meter's level, and whether that meter saw over 0.
    heard: for the last block of each bank, `latency` clocks after that block's last sample.
    """

    latency = 3

    def __init__(self, folding: SangerFolding, level_bits: int) -> None:
        super().__init__(
            {
                "token": In(token_layout(folding)),
                "level": In(level_bits),
                "audible": In(1),
                "heard": Out(data.ArrayLayout(HEARD, 2)),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        describe(
            m,
            f"surge = level >= peak + {SURGE_LEVELS};  loud = level > peak - {LULL_LEVELS}.\n"
            "level, peak: log2 of a window's energy.",
        )
        first = self.token.learn & (self.token.phase == 0)
        peak = Signal.like(self.level, name="peak", reset_less=True)
        with m.If(self.token.wipe):
            m.d.sync += peak.eq(0)
        with m.Elif(first & self.token.ends & (self.level > peak)):
            m.d.sync += peak.eq(self.level)

        now, so_far = (Signal(HEARD, name=name, reset_less=True) for name in ("now", "so_far"))
        rise = registered(m, self.level - peak, "rise")
        m.d.sync += [
            now.audible.eq(registered(m, self.audible, "audible")),
            now.loud.eq(rise > -LULL_LEVELS),
            now.surge.eq(rise >= SURGE_LEVELS),
        ]
        token = Taps(m, self.token, "token")[2]
        whole = now.as_value() | so_far.as_value()
        with m.If(delayed(m, first, 2, "first")):
            m.d.sync += so_far.eq(Mux(token.commit, 0, whole))
            for bank, heard in enumerate(self.heard):
                with m.If(token.commit & (token.bank[0] == bank)):
                    m.d.sync += heard.eq(whole)
        with m.If(token.wipe):
            m.d.sync += [so_far.eq(0), self.heard.eq(0)]
        return m
