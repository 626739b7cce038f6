"""One neuron of Sanger's rule, in the form that deflates its input."""

from amaranth.hdl import Cat, Const, Module, Mux, Signal, Value, signed
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from eigenlattice.golden.eigenfilter.folding import CASCADE
from eigenlattice.golden.eigenfilter.parameters import RESIDUAL, WEIGHT, EigenfilterParameters
from eigenlattice.hw.eigenfilter.accumulators import Accumulators
from eigenlattice.hw.eigenfilter.banks import Banks
from eigenlattice.hw.eigenfilter.step import Stepper
from eigenlattice.hw.eigenfilter.storage import LONGEST_LINE, longest_wait
from eigenlattice.hw.eigenfilter.timing import Timing
from eigenlattice.hw.eigenfilter.token import LEAD, token_layout
from eigenlattice.hw.pipeline import Taps, any_of, clamped, delayed, registered


class Neuron(wiring.Component):
    """y = w . r, then r' = r - y w and W += step(y) r': three multipliers to a lane.

    Times count from the first beat of `residuals`. `y` holds for a slot from `y_at`, and
    `token_early` is its token one clock before.
    """

    def __init__(self, parameters: EigenfilterParameters) -> None:
        self._parameters = parameters
        self._folding = folding = parameters.folding
        self._stepper = Stepper(parameters)
        timing = Timing(folding)
        self._landing = timing.landing
        self._sum_at, self.y_at, self.latency = timing.sum_at, timing.y_at, timing.neuron
        self.published_at = self.y_at + self._stepper.latency + Accumulators.latency + 1
        assert LEAD + self.published_at <= folding.loop_clocks
        residuals = data.ArrayLayout(signed(RESIDUAL.bits), folding.lanes)
        super().__init__(
            {
                "token": In(token_layout(folding)),
                "residuals": In(residuals),
                "token_out": Out(token_layout(folding)),
                "residuals_out": Out(residuals),
                "token_early": Out(token_layout(folding)),
                "y": Out(signed(parameters.output.bits)),
                "saturating": Out(1),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        self._tokens = Taps(m, self.token, "token", longest=LONGEST_LINE)
        residuals = Taps(m, self.residuals, "residuals", longest=longest_wait(self._folding))
        banks = [
            Banks(m, self._folding.interval, f"banks_{lane}") for lane in range(self._folding.lanes)
        ]

        y, y_clipped = clamped(self._dot(m, residuals, banks), len(self.y))
        m.d.comb += self.token_early.eq(self._token(self.y_at - 1))
        m.d.comb += self.y.eq(registered(m, y, "projection"))
        # ~y is -y less one step, which offsets the truncation of y. Errands pass unchanged.
        negated = registered(m, Mux(self.token_early.valid, ~y, 0), "negated", keep=True)
        # The DSPs take in this register, which they could not do with a block RAM's.
        waited = self.residuals.shape()(registered(m, residuals[self.y_at + 1], "waited"))
        residual_clipped = self._deflate(m, negated, waited, banks)

        m.d.comb += self.token_out.eq(self._tokens[self.latency])
        row = self._tokens[self.latency - 1].row - 1
        m.d.comb += self.token_out.row.eq(registered(m, row, "row"))

        m.submodules.stepper = stepper = self._stepper
        m.submodules.accumulators = accumulators = Accumulators(self._folding)
        coarse = Cat(residual[-WEIGHT.bits :] for residual in self.residuals_out)
        wait = self.y_at + stepper.latency - self.latency
        m.d.comb += [
            stepper.y.eq(self.y),
            stepper.token.eq(self._token(self.y_at)),
            accumulators.token.eq(stepper.token_early),
            accumulators.step.eq(stepper.step),
            accumulators.residuals.eq(delayed(m, coarse, wait, "deflated")),
        ]
        for lane_banks, weight in zip(banks, accumulators.weights, strict=True):
            lane_banks.publish(accumulators.token_out, weight)

        y_clipped = any_of(m, [y_clipped], self.token_early.valid, "projection_clipped")
        m.d.sync += self.saturating.eq(y_clipped | residual_clipped | accumulators.saturating)
        return m

    def _token(self, time: int) -> data.View:
        return self._tokens[LEAD + time]

    def _dot(self, m: Module, residuals: Taps, banks: list[Banks]) -> Value:
        """w . r at the output's resolution, one clock before `y_at`."""
        sums: list[Value] = []
        for first in range(0, len(banks), CASCADE):
            lanes = range(first, min(first + CASCADE, len(banks)))
            total: Value | int = 0
            for time, lane in enumerate(lanes, self._folding.cascade - len(lanes)):
                weight = banks[lane].read(self._token(time - banks[lane].latency), "dot")
                weight = registered(m, weight, f"dot_weight_{lane}")
                product = registered(m, residuals[time + 1][lane] * weight, f"dot_product_{lane}")
                # No wider than the sum: Yosys leaves the sign extension of a P register undriven.
                total = registered(m, total + product if lane > first else product, f"dot_{lane}")
            sums.append(total)

        # No sum of M products needs more bits than this.
        bits = RESIDUAL.bits + WEIGHT.bits - 1 + self._folding.inputs.bit_length()
        sums = [total[:bits].as_signed() for total in sums]
        while len(sums) > 1:
            sums = [
                registered(m, sum(sums[n + 1 : n + 2], sums[n]), f"tree_{len(sums)}_{n // 2}")
                for n in range(0, len(sums), 2)
            ]
        total = sums[0][:bits].as_signed()
        dropped = RESIDUAL.fraction + WEIGHT.fraction - self._parameters.output.fraction
        if self._folding.input_folds == 1:
            return total[dropped:].as_signed()

        if self._landing:
            total = registered(m, total, "landed", keep=True)
        opens = self._token(self._sum_at).opens
        gathered = Signal(signed(bits), reset_less=True)
        whole = Signal(signed(bits - dropped), reset_less=True)
        m.d.sync += gathered.eq(Mux(opens, 0, gathered) + total)
        m.d.sync += whole.eq(Mux(opens, gathered[dropped:], whole))
        return whole

    def _deflate(
        self, m: Module, negated: Value, residuals: data.View, banks: list[Banks]
    ) -> Value:
        """Drives `residuals_out`; returns whether any saturated."""
        negated = registered(m, negated, "negated_operand")
        surplus = self._parameters.output.fraction + WEIGHT.fraction - RESIDUAL.fraction
        clipped = []
        for lane, residual in enumerate(residuals):
            token = self._token(self.y_at - banks[lane].latency)
            weight = banks[lane].read(token, "deflate", snapshot=False)
            weight = registered(m, weight, f"deflate_weight_{lane}")
            product = registered(m, negated * weight, f"deflate_product_{lane}")
            with_half = Cat(Const(1 << (surplus - 1), surplus), residual).as_signed()
            left = registered(m, with_half + product, f"deflate_sum_{lane}")
            limited, beyond = clamped(left[surplus:], RESIDUAL.bits)
            limited = registered(m, limited, f"residual_{lane}", keep=True)
            m.d.comb += self.residuals_out[lane].eq(limited)
            clipped.append(beyond)
        return any_of(m, clipped, self._token(self.y_at + 3).valid, "residual_clipped")
