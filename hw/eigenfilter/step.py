"""A neuron's step: its output times its learning rate, by shifts alone."""

from amaranth.hdl import Cat, Const, Module, Mux, Signal, signed
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from eigenlattice.golden.eigenfilter.parameters import (
    DITHER_BITS,
    LOWEST_LEVEL,
    METER_FRACTION,
    SCHEDULE,
    STEP_FRACTION,
    EigenfilterParameters,
)
from eigenlattice.hw.eigenfilter.storage import LONGEST_LINE
from eigenlattice.hw.eigenfilter.token import token_layout
from eigenlattice.hw.pipeline import Taps, delayed, registered
from eigenlattice.hw.rate import PowerMeter, last_turn

STEP_BITS = 25


class Stepper(wiring.Component):
    """step = y / (the energy of y in this window), rounded at random; 1 for a poke; else 0.

    `token` comes with `y`, and `token_early` is that token one clock before `step`.
    """

    def __init__(self, parameters: EigenfilterParameters) -> None:
        self._parameters = parameters
        self._dropped = parameters.output.fraction - METER_FRACTION
        self._meter = PowerMeter(
            parameters.output.bits - 1 - self._dropped,
            floor=LOWEST_LEVEL,
            last_window=SCHEDULE.last_window,
            contexts=parameters.folding.neuron_folds,
        )
        self._level_at = 1 + self._meter.latency
        self.latency = self._level_at + 4
        super().__init__(
            {
                "y": In(signed(parameters.output.bits)),
                "token": In(token_layout(parameters.folding)),
                "step": Out(signed(STEP_BITS)),
                "token_early": Out(token_layout(parameters.folding)),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        tokens = Taps(m, self.token, "token", longest=LONGEST_LINE)
        m.submodules.meter = meter = self._meter
        coarse = self.y[self._dropped : -1]
        magnitude = Mux(self.y[-1], ~coarse, coarse)
        m.d.comb += [
            meter.magnitude.eq(registered(m, magnitude, "magnitude")),
            meter.turn.eq(tokens[1].opens),
            meter.valid.eq(registered(m, self.token.opens & self.token.learn, "counted")),
            meter.clear.eq(registered(m, self.token.opens & self.token.wipe, "wiped")),
            meter.starts.eq(tokens[1].starts),
            meter.ends.eq(tokens[1].ends),
        ]

        # Three four-way shifts. The meter bounds the result, so its top bits are all sign.
        level = meter.level
        value = delayed(m, self.y, self._level_at, "y") << self._parameters.step_shift
        for bit in (4, 2, 0):
            value = value >> Cat(Const(0, bit), level[bit : bit + 2])
            value = value[: STEP_BITS + DITHER_BITS + (1 << bit) - 1].as_signed()
            if bit:
                value = registered(m, value, f"shifted_{bit}")
                level = registered(m, level[:bit], f"level_{bit}")

        token = tokens[self._level_at + 2]
        poked = tokens[self._level_at + 1].poke & (tokens[self._level_at + 1].row == 0)
        one = registered(m, poked, "poked") << (STEP_FRACTION + DITHER_BITS)
        scaled = Signal(signed(STEP_BITS + DITHER_BITS), reset_less=True)
        m.d.sync += scaled.eq(Mux(token.adapt, value, one))
        dither = Signal(DITHER_BITS, reset_less=True)
        before = last_turn(m, dither, token.opens, self._parameters.folding.neuron_folds, "dither")
        m.d.sync += dither.eq(Mux(token.opens & token.learn, Cat(token.dither, before), before))
        step = (scaled + dither)[DITHER_BITS:][:STEP_BITS].as_signed()
        m.d.comb += [
            self.step.eq(registered(m, step, "rounded", keep=True)),
            self.token_early.eq(tokens[self._level_at + 3]),
        ]
        return m
