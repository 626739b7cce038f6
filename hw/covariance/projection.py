"""The path of a sample: its scores, and from them its residual or its reconstruction."""

from typing import NamedTuple

from amaranth.hdl import Cat, Const, Module, Mux, Signal, Value, signed

from eigenlattice.golden.covariance.folding import bits_for
from eigenlattice.golden.covariance.parameters import CovarianceParameters
from eigenlattice.golden.eigenfilter.parameters import OUTPUT_BITS, SAMPLE, WEIGHT
from eigenlattice.hw.covariance.coefficients import Coefficients
from eigenlattice.hw.covariance.intake import Intake, Line
from eigenlattice.hw.covariance.scores import score_mac
from eigenlattice.hw.covariance.tiles import values_of
from eigenlattice.hw.mac import Mac
from eigenlattice.hw.pipeline import any_of, delayed, each_saturated, registered, selected, stage

SATURATION_CLOCKS = 2


class Outputs(NamedTuple):
    """A transfer's values, when `push` is high."""

    values: Value
    last: Value
    push: Value
    saturating: Value


class Projection:
    """A plan. Its outputs come `latency` clocks after their transfer.

    The coefficients can be had from time `centring_at` on. All times are those of a beat.
    """

    def __init__(self, parameters: CovarianceParameters, centring_at: int) -> None:
        self._parameters = parameters
        self._folding = folding = parameters.folding
        self._score = score_mac(folding)
        self._centred_at = centring_at + 1
        self._scored_at = self._output_at = (
            self._centred_at + self._score.latency + SATURATION_CLOCKS
        )
        if folding.rebuilds:
            self._share_bits = OUTPUT_BITS + WEIGHT.bits + bits_for(folding.components)
            self._share = Mac(
                OUTPUT_BITS, WEIGHT.bits, folding.neurons, self._share_bits, skewed=True
            )
            # The scores of a pass are whole only after its last group.
            self._held_at = self._scored_at + folding.groups
            self._shared_at = self._held_at + self._share.latency + 1
            self._output_at = self._shared_at + 1 + SATURATION_CLOCKS
        self.latency = self._output_at + folding.groups * folding.passes - 1

    def __call__(
        self, m: Module, intake: Intake, coefficients: Coefficients, removed: Value | None
    ) -> Outputs:
        folding, at = self._folding, self._output_at
        self._intake, self._coefficients = intake, coefficients
        centred, means = self._centred(m)
        scores, clipped = self._scores(m, centred)
        whole = intake.valid[self._scored_at] & intake.closes[self._scored_at]
        saturating = any_of(m, [clipped], whole, "score_saturating", reset=True)
        if removed is None:
            outputs, count = scores, folding.components
            steps, step = folding.passes, intake.closes[at]
        else:
            bases = centred if self._parameters.emit == "residual" else [means] * folding.lanes
            outputs, clipped = self._rebuilt(m, self._removed(m, scores, removed), bases)
            whole = intake.valid[at] & intake.final[at]
            saturating |= any_of(m, [clipped], whole, "output_saturating", reset=True)
            count, steps, step = folding.inputs, folding.groups, Const(1)

        m = stage(m, "output", "Gathers the values of a transfer.")
        values = [Cat(lane) for lane in outputs]
        for number in range(steps - 1):
            earlier = Signal(len(values[0]), name=f"earlier{number}", reset_less=True)
            with m.If(step):
                m.d.sync += earlier.eq(values[0])
            values.insert(0, earlier)
        ends = intake.valid[at - 1] & intake.closes[at - 1] & intake.final[at - 1]
        return Outputs(
            Cat(values)[: folding.lanes * count * OUTPUT_BITS],
            intake.last[at],
            registered(m, ends, "push", reset=True),
            saturating,
        )

    def _label(self, lane: int) -> str:
        return f"_lane{lane}" * (self._folding.lanes > 1)

    def _centred(self, m: Module) -> tuple[list[list[Line]], list[Line]]:
        m = stage(m, "centred", f"centred = x - mean, in steps of 2^-{WEIGHT.fraction}")
        at, width = self._centred_at - 1, self._folding.width
        means = [self._coefficients.mean(column, at) for column in range(width)]
        lanes: list[list[Line]] = [[] for _ in range(self._folding.lanes)]
        for number, x in enumerate(values_of(self._intake.x[at], SAMPLE.bits)):
            lane, column = divmod(number, width)
            name = f"x{column}{self._label(lane)}"
            centred = x.shift_left(WEIGHT.fraction - SAMPLE.fraction) - means[column]
            lanes[lane].append(Line(m, registered(m, centred, name, keep=True), at + 1, name))
        return lanes, [Line(m, mean, at, f"mean{column}") for column, mean in enumerate(means)]

    def _scores(self, m: Module, centred: list[list[Line]]) -> tuple[list[list[Value]], Value]:
        output, mac = self._parameters.output, self._score
        m = stage(m, "score", f"y[k] = w[k] . centred, rounded and saturated to {output}")
        dropped = 2 * WEIGHT.fraction - output.fraction
        times = [self._centred_at + wait for wait in mac.operand_at]
        load: Value = Const(0)
        if mac.accumulate:
            load = self._intake.group[self._centred_at + mac.addend_at - 1] == 0
            load = registered(m, load, "first_group")
        totals = {}
        for neuron in range(self._folding.neurons):
            weights = [self._coefficients.weight(neuron, j, at) for j, at in enumerate(times)]
            for lane, lines in enumerate(centred):
                name = f"y{neuron}{self._label(lane)}"
                terms = [(x[at], w) for x, at, w in zip(lines, times, weights, strict=True)]
                total = mac(m, name, terms, 1 << dropped - 1, load=load)
                totals[name] = total.shift_right(dropped)
        return self._saturated(m, totals)

    def _saturated(self, m: Module, totals: dict[str, Value]) -> tuple[list[list[Value]], Value]:
        values, clipped = each_saturated(m, totals, OUTPUT_BITS, "range")
        lanes = self._folding.lanes
        return [[*values[lane::lanes]] for lane in range(lanes)], clipped

    def _removed(self, m: Module, scores: list[list[Value]], removed: Value) -> list[list[Line]]:
        m = stage(m, "removed", "The scores of the first `removed` components, and 0 for the rest.")
        folding, at, intake = self._folding, self._scored_at, self._intake
        lanes: list[list[Line]] = [[] for _ in scores]
        for neuron in range(folding.neurons):
            components = [
                Const((turn * folding.neurons + neuron) // self._parameters.parts)
                for turn in range(folding.passes)
            ]
            component = selected(intake.turn[at - 1], components)
            wanted = registered(m, component < removed, f"wanted{neuron}")
            for lane, values in enumerate(scores):
                name = f"y{neuron}{self._label(lane)}"
                held = Signal(signed(OUTPUT_BITS), name=name, reset_less=True)
                closes = intake.closes[at]
                with m.If(closes):
                    m.d.sync += held.eq(Mux(wanted, values[neuron], 0))
                lanes[lane].append(Line(m, held, self._held_at, name))
        return lanes

    def _rebuilt(
        self, m: Module, scores: list[list[Line]], bases: list[list[Line]]
    ) -> tuple[list[list[Value]], Value]:
        parameters, mac = self._parameters, self._share
        residual = parameters.emit == "residual"
        m = stage(
            m,
            parameters.emit,
            f"out[j] = {'centred[j] -' if residual else 'mean[j] +'} the sum of y[k] * w[k][j], "
            f"rounded and saturated to {parameters.output}",
        )
        times = [self._held_at + wait for wait in mac.operand_at]
        totals = {}
        for column in range(self._folding.width):
            weights = [self._coefficients.weight(k, column, at) for k, at in enumerate(times)]
            for lane, lines in enumerate(scores):
                name = f"out{column}{self._label(lane)}"
                terms = [(y[at], w) for y, at, w in zip(lines, times, weights, strict=True)]
                share = self._over_passes(m, name, terms).shift_right(WEIGHT.fraction)
                base = bases[lane][column][self._shared_at]
                base = base.shift_left(parameters.output.fraction - WEIGHT.fraction)
                totals[name] = registered(
                    m, base - share if residual else base + share, f"{name}_sum"
                )
        return self._saturated(m, totals)

    def _over_passes(self, m: Module, name: str, terms: list[tuple[Value, Value]]) -> Value:
        """A group's sum goes round a delay line, and meets its next part a pass later."""
        folding, half = self._folding, 1 << WEIGHT.fraction - 1
        if folding.passes == 1:
            return registered(m, self._share(m, name, terms, half), f"{name}_share")
        total = Signal(signed(self._share_bits), name=f"{name}_share", reset_less=True)
        first = registered(m, self._intake.turn[self._shared_at - 2] == 0, f"{name}_first_pass")
        before = Mux(first, half, delayed(m, total, folding.groups - 1, f"{name}_so_far"))
        m.d.sync += total.eq(self._share(m, name, terms) + before)
        return total
