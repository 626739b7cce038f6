"""The step that sets itself, for every circuit that learns. `golden.lattice.tuning` has the law."""

from collections.abc import Mapping

from amaranth.hdl import Cat, Const, Module, Mux, Signal, Value, signed
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from eigenlattice.golden.lattice import training as rule
from eigenlattice.golden.lattice import tuning
from eigenlattice.golden.lattice.parameters import LatticeParameters
from eigenlattice.golden.lattice.tuning import Group
from eigenlattice.hw.lattice.storage import SampleDelay, history, read_latency, turns
from eigenlattice.hw.pipeline import (
    delayed,
    describe,
    named,
    registered,
    saturated,
    selected,
    stage,
)

STEP = data.StructLayout({"size": signed(tuning.STEP_BITS), "scale": range(tuning.MOST_SCALE + 1)})
"""A weight moves by `size` times its regressor, once that is `scaled`."""
MARK = data.StructLayout({"rose": 1, "top": signed(tuning.MARK_BITS)})
"""A weight at the last vote, and whether it had risen since the one before."""
PACE = data.StructLayout(
    {"negative": 1, "crossings": range(tuning.TOO_MANY_CROSSINGS + 1), "tone": 1}
)
ERROR = signed(rule.DELTA.bits + 1)
LEVEL_CLOCKS = 2
LEVEL_GROUP = 4
"""With the mantissa, these bits fill a LUT."""
NOTCHES = signed(tuning.LEVEL_BITS + 3)


def magnitude(value: Value) -> Value:
    """Within 1 of |value|, with no carry."""
    return value[:-1] ^ value[-1].replicate(len(value) - 1)


def size_of(regressor: Value) -> Value:
    return magnitude(regressor)[rule.SIZE_SHIFT :]


def scaled(regressor: Value, scale: Value) -> Value:
    """For the multiplier's narrow port. The scale was chosen so that it fits."""
    choices = [
        regressor.shift_left(tuning.SCALE_STEP * each)[rule.REGRESSOR_SHIFT : rule.REGRESSOR_BITS]
        for each in range(tuning.MOST_SCALE + 1)
    ]
    return selected(scale, choices).as_signed()


def turned_back(m: Module, weight: Value, mark: Value, name: str) -> tuple[Value, Value]:
    """A clock later: if the weight has gone the other way than before, and its new mark."""
    top, mark = weight[-tuning.MARK_BITS :].as_signed(), MARK(mark)
    rose = registered(m, (mark.top - top)[-1], f"{name}_rose")
    turned = rose ^ registered(m, mark.rose, f"{name}_had_risen")
    return turned, Cat(rose, registered(m, top, f"{name}_top"))


def window_ends(m: Module, sample: Value, channels: int, window: int) -> Value:
    """Whether the `sample` of this clock, or else the next, is its channel's last of a window."""
    _, round_ends = turns(m, sample, channels, "window_turn")
    age = Signal(range(window), name="window_age")
    ends = Signal(name="window_ends")
    with m.If(round_ends):
        m.d.sync += [age.eq(age + 1), ends.eq(age == window - 2)]
    return ends


def remembered(
    m: Module, name: str, word: Value, valid: Value, channels: int, read: int, written: int
) -> Value:
    """At time `read`, what `word` was at time `written` of the channel's last sample, or 0.

    Bit n of `valid` is high at time n of each sample.
    """
    m.submodules[name] = line = SampleDelay(word.shape(), channels)
    m.d.comb += [
        line.read.eq(valid[read - read_latency(channels)]),
        line.write.eq(valid[written - 1]),
        line.data.eq(word),
    ]
    return line.value


class Centring(wiring.Component):
    """Takes most of each channel's mean off its error.

    coming: a sample's `delta` comes LEAD clocks later.
    error: `latency` clocks after `delta`.
    """

    LEAD = 2
    latency = 2

    def __init__(self, channels: int) -> None:
        self._channels = channels
        super().__init__({"coming": In(1), "delta": In(ERROR), "error": Out(ERROR)})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        describe(
            m,
            f"mean = sum >> {tuning.MEAN_SHIFT}; sum += delta - mean; "
            f"error = delta - mean + (mean >> {tuning.KEPT_MEAN_SHIFT}), in steps of {rule.DELTA}.",
        )
        valid = history(m, self.coming, self.LEAD + 1, "valid")
        following = Signal(signed(rule.DELTA.bits + tuning.MEAN_SHIFT), name="sum", reset_less=True)
        before = remembered(m, "sums", following, valid, self._channels, self.LEAD, self.LEAD + 2)
        excess = self.delta - before.shift_right(tuning.MEAN_SHIFT)
        excess = registered(m, excess[: ERROR.width].as_signed(), "excess")
        before = registered(m, before, "sum_before")
        m.d.sync += following.eq(before + excess)
        kept = before.shift_right(tuning.MEAN_SHIFT + tuning.KEPT_MEAN_SHIFT)
        m.d.comb += self.error.eq(registered(m, (excess + kept)[: ERROR.width], "centred"))
        return m


class StepSetter(wiring.Component):
    """Makes each group's step for a sample of the next channel in turn, `latency` clocks later.

    valid: the sample. All other inputs come with it, but `error` and the settings.
    delta, output: the error and y, both with the point of DELTA.
    error: the centred delta times the activation's slope, ERROR_AT clocks later.
    ladder_size, angle_size: the OR of each group's `size_of`.
    ladder_sum: for a long ladder, their sum, and then `ladder_size` is their largest.
    negative: for a lattice, the sign of the first synapse's input.
    votes, reversals: the weights vote, and so many have turned back.
    ladder_step, angle_step: see STEP.
    cautious: with them, if the angles' caution is GUIDED_CAUTION or more.
    """

    METERS_AT = 2 + LEVEL_CLOCKS
    ERROR_AT = METERS_AT + 7
    latency = ERROR_AT + 5

    def __init__(self, parameters: LatticeParameters) -> None:
        self._parameters, self._tuned = parameters, parameters.tuning
        weights = parameters.synapses * (parameters.taps or parameters.order + 1)
        ports = {
            **{register.name: In(register.bits) for register in parameters.learning_registers},
            "valid": In(1),
            "delta": In(signed(rule.DELTA.bits)),
            "output": In(signed(rule.SUM.bits + bool(parameters.taps))),
            "error": In(ERROR),
            "ladder_size": In(tuning.SIZE_BITS),
            "votes": In(1),
            "reversals": In(range(weights + 1)),
            "ladder_step": Out(STEP),
        }
        if parameters.taps:
            ports["ladder_sum"] = In(range(weights << tuning.SIZE_BITS - 1))
        else:
            ports |= {
                "angle_size": In(tuning.SIZE_BITS),
                "angle_step": Out(STEP),
                "cautious": Out(1),
                "negative": In(1),
            }
        super().__init__({k: port for k, port in ports.items() if k not in ("freeze", "guide")})

    def follow(self, m: Module, settings: Mapping[str, Value]) -> None:
        """Connect those of the registers' values that it takes."""
        ports = self.signature.members
        m.d.comb += [getattr(self, k).eq(value) for k, value in settings.items() if k in ports]

    def elaborate(self, platform: object) -> Module:
        m = Module()
        tuned, at = self._tuned, self.METERS_AT
        describe(
            m,
            "The step that sets itself. Levels count notches of 1.5 dB, rise at once and fall "
            f"slowly.\nshare = min(error's level - output's, {tuned.most_share}).\n"
            f"lull = loudest level - ladder's - {tuned.lull_margin}, held from 0 to "
            f"{tuning.MOST_LULL}.",
        )
        self._valid = history(m, self.valid, at, "valid")

        self._tone = Const(0) if self._parameters.taps else self._is_tone(m)
        falls = ~self._tone | delayed(m, self.votes, at - 1, "late_votes")
        falls = registered(m, falls, "levels_fall")

        def level(value: Value, name: str) -> Value:
            return _level(m, registered(m, value, f"{name}_magnitude"), name)

        def meter(now: Value, hold: int, name: str, falls: Value = falls, least: int = 0) -> Value:
            held = Signal(tuning.LEVEL_BITS + hold, name=f"{name}_meter", reset_less=True)
            before, now = self._remembered(m, held), now[: tuning.LEVEL_BITS]
            rises = registered(m, now >= before[hold:], f"{name}_rises")
            if least:
                rises |= registered(m, before[hold:] <= least, f"{name}_is_least")
                now = Mux(now > least, now, least)
            risen = Cat(Const(-1, hold), registered(m, now, f"{name}_now"))
            fallen = registered(m, (before - 1)[: len(held)], f"{name}_fallen")
            kept = Mux(falls, fallen, registered(m, before, f"{name}_before"))
            m.d.sync += held.eq(Mux(rises, risen, kept))
            return held[hold:]

        self._error_level = meter(level(magnitude(self.delta), "delta"), tuned.error_hold, "error")
        output_level = meter(level(magnitude(self.output), "y"), tuned.output_hold, "output")
        excess = registered(m, self._error_level - output_level, "error_over_output")
        self._share = registered(
            m, Mux(excess < tuned.most_share, excess, tuned.most_share), "share"
        )
        self._restraint = delayed(m, self._voted(m), 1, "late_restraint")

        size = power = level(self.ladder_size, "ladder")
        if self._parameters.taps:
            power = (size + level(self.ladder_sum, "summed")).shift_right(1)
        loudest = meter(power, tuning.LOUDEST_HOLD, "loudest", Const(1), tuned.least_loudest)
        power = meter(power, tuned.ladder.hold, "ladder")
        below, margin = registered(m, loudest - power, "below_loudest"), tuned.lull_margin
        lull = Mux(below > margin + tuning.MOST_LULL, tuning.MOST_LULL, below - margin)
        lull = Mux(below < margin, 0, lull)[: tuning.MOST_LULL.bit_length()]
        self._lull = registered(m, lull, "lull")
        self._step(m, "ladder", tuned.ladder, size, power)
        if not self._parameters.taps:
            size = level(self.angle_size, "angle")
            power = meter(size, tuned.angles.hold, "angle")
            cautious = self._step(m, "angle", tuned.angles, size, power) >= tuning.GUIDED_CAUTION
            m.d.comb += self.cautious.eq(delayed(m, cautious, 7, "cautious"))
        return m

    def _remembered(self, m: Module, word: Signal) -> Value:
        at, channels = self.METERS_AT, self._parameters.channels
        return remembered(m, f"{word.name}s", word, self._valid, channels, at - 1, at + 1)

    def _is_tone(self, m: Module) -> Value:
        """A clock before METERS_AT."""
        fewest, too_many = tuning.FEWEST_CROSSINGS, tuning.TOO_MANY_CROSSINGS
        channels, at = self._parameters.channels, self.METERS_AT - 1
        m = stage(
            m,
            "slow_tone",
            f"tone = the input changed sign {fewest} to {too_many - 1} times in the last window "
            f"of {tuning.TONE_WINDOW} samples.\nLevels then fall only at votes, and the restraint "
            f"is {self._tuned.tone_restraint}.",
        )
        ends = window_ends(m, self.valid, channels, tuning.TONE_WINDOW)
        ends, negative = delayed(m, Cat(ends, self.negative), at, "flags")
        pace = Signal(PACE, name="pace", reset_less=True)
        before = PACE(remembered(m, "paces", pace.as_value(), self._valid, channels, at, at + 1))
        crossings = before.crossings + ((negative ^ before.negative) & ~before.crossings[-1])
        m.d.sync += [pace.negative.eq(negative), pace.crossings.eq(Mux(ends, 0, crossings))]
        is_slow = (crossings >= fewest) & (crossings < too_many)
        m.d.sync += pace.tone.eq(Mux(ends, is_slow, before.tone))
        return before.tone

    def _voted(self, m: Module) -> Value:
        """The restraint, with the meters' levels."""
        tuned, at, channels = self._tuned, self.METERS_AT, self._parameters.channels
        m = stage(
            m,
            "vote",
            f"Kesten's rule. Every {tuned.window} samples, restraint += {tuned.slower} if over "
            f"{tuned.most_reversals} of the ladder's weights\nhave turned back, and else -= "
            f"1. It is held from 0 to {tuned.most_restraint}, or to "
            f"{tuned.tracking_restraint} with track. A restart makes it 0.",
        )
        to_restart = Signal(range(channels + 1), name="channels_to_restart", init=channels)
        with m.If(self.restart):
            m.d.sync += to_restart.eq(channels)
        with m.Elif(self._valid[1] & (to_restart != 0)):
            m.d.sync += to_restart.eq(to_restart - 1)
        restarts = delayed(m, to_restart != 0, at - 1, "restarts")
        slower = registered(m, self.reversals > tuned.most_reversals, "slower")
        change = Mux(slower, tuned.slower, -1)
        change = delayed(m, Mux(delayed(m, self.votes, 1, "votes"), change, 0), at - 2, "change")

        restraint = Signal(tuning.RESTRAINT_BITS, name="restraint", reset_less=True)
        before = remembered(m, "restraints", restraint, self._valid, channels, at - 1, at + 1)
        moved = registered(m, before + change, "moved")
        most = Mux(self.track, tuned.tracking_restraint, tuned.most_restraint)
        most = registered(m, most, "most")
        held = Mux(restarts | (moved < 0), 0, Mux(moved > most, most, moved))
        tone = registered(m, self._tone, "tone")
        m.d.sync += restraint.eq(Mux(tone, tuned.tone_restraint, held))
        return restraint

    def _step(self, m: Module, name: str, group: Group, size: Value, level: Value) -> Value:
        """Drives the group's step; its caution. `size` comes two clocks before `level`."""
        m = stage(
            m,
            f"{name}_rule",
            f"caution = {group.slope} * share + restraint + {group.threshold}, held from 0 to "
            f"{group.most_caution}.\nnotches = max(level {group.offset:+}, error's level "
            f"{group.error_offset:+}) + caution.\nstep = (error << {tuning.STEP_SHIFT}) >> "
            f"(notches / 2 + {tuning.SCALE_STEP} * scale + lull + {rule.FASTEST} - rate).",
        )

        def notches(value: Value, what: str) -> Signal:
            result = Signal(NOTCHES, name=what, reset_less=True)
            m.d.sync += result.eq(value)
            return result

        scale: Value = Const(0)
        for each in range(1, tuning.MOST_SCALE + 1):
            fits = size[tuning.MANTISSA_BITS :] < tuning.SIZE_BITS - tuning.SCALE_STEP * each
            scale = Mux(fits, each, scale)
        scale = delayed(m, scale, 3, "scale")
        slowness = ~getattr(self, f"{name}_rate")
        settled = registered(m, tuning.SCALE_STEP * scale + slowness, "scale_and_rate")
        settled = registered(m, settled + self._lull, "with_lull")

        tone = registered(m, self._tone, "tone")
        offset = Mux(tone, group.offset + group.tone_offset, group.offset)
        own = notches(level + registered(m, offset, "own_offset"), "own_notches")
        offset = Mux(tone, group.error_offset + group.tone_error_offset, group.error_offset)
        errors = notches(self._error_level + registered(m, offset, "error_offset"), "error_notches")
        exceeds = registered(m, (errors - own)[-1], "own_is_larger")
        own, errors = registered(m, own, "late_own"), registered(m, errors, "late_errors")
        larger = registered(m, Mux(exceeds, own, errors), "larger")
        larger = notches(larger + 2 * settled, "with_scale_and_rate")
        restraint = registered(m, self._restraint + group.threshold, "with_threshold")
        wanted = notches(self._share.shift_left(group.slope - 1) + restraint, "wanted_caution")
        caution = registered(m, _held(wanted, group.most_caution), "caution")
        shift = notches(larger + caution, "notches").shift_right(1)
        shift = registered(m, _held(shift, (1 << tuning.SHIFT_BITS) - 1), "shift")

        value = self.error.shift_left(tuning.STEP_SHIFT)
        for low in range(tuning.SHIFT_BITS - 2, -1, -2):
            value = registered(m, value >> Cat(Const(0, low), shift[low:]), f"shifted_{low}")
            if low:
                shift = registered(m, shift[:low], f"shift_below_{low}")
        step = getattr(self, f"{name}_step")
        m.d.comb += step.size.eq(saturated(m, value, tuning.STEP_BITS, "size")[0])
        m.d.comb += step.scale.eq(delayed(m, scale, 10, "late_scale"))
        return caution


def _held(value: Value, most: int) -> Value:
    return Mux(value < 0, 0, Mux(value > most, most, value))[: most.bit_length()]


def _level(m: Module, size: Value, name: str) -> Value:
    """The place of the highest bit and then the two bits below it, LEVEL_CLOCKS later."""
    m = stage(m, f"{name}_logarithm", "level = 4 * log2(magnitude), roughly, and 0 for 0.")
    bits = tuning.MANTISSA_BITS
    padded = Cat(Const(0, bits), size)
    level = Signal(tuning.LEVEL_BITS + (len(size) > 32), name="level", reset_less=True)
    for number, low in enumerate(range(0, len(size), LEVEL_GROUP)):
        group = size[low : low + LEVEL_GROUP]
        within: Value = Cat(padded[low : low + bits], Const(0, 2))
        for place in range(1, len(group)):
            mantissa = padded[low + place :][:bits]
            within = Mux(group[place], Cat(mantissa, Const(place, 2)), within)
        within = registered(m, named(m, within, f"group_{number}"), f"within_{number}")
        occupied = registered(m, group.any(), f"occupied_{number}") if number else 1
        with m.If(occupied):
            m.d.sync += level.eq(Cat(within, Const(number)))
    return level
