"""Tries ways to scale and learn a recording on the model, so that its user need not."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from eigenlattice.golden.device import Device
from eigenlattice.golden.formats import Codes, Floats
from eigenlattice.golden.lattice import reference, training
from eigenlattice.golden.lattice.analysis import decibels
from eigenlattice.golden.lattice.host import commit, snapshot
from eigenlattice.golden.lattice.parameters import INPUT, Activation, LatticeParameters
from eigenlattice.golden.lattice.scaling import Scaling, learning_codes, peak

MOST_ROWS = 1 << 17
MOST_CHANNELS = 4
SAMPLE_BUDGET = 1 << 18
"""Of one channel, over all epochs."""
MOST_EPOCHS = 256
GOOD_ENOUGH = -66.0
"""Decibels of error below which nothing more is tried."""
WORTHWHILE = 0.05
"""Decibels that another setting, or more epochs, must gain."""
BLOCK = 256
_INITIAL = {register.name: register.initial for register in training.SETTINGS}


class Recording(NamedTuple):
    """One channel's input and target."""

    u: Floats
    target: Floats
    input_range: tuple[float, float]
    """Of every input that the neuron will see, held-back ones included."""
    start: tuple[Floats, Floats, Scaling] | None = None
    """Angles, a ladder in the input's units, and the scaling that they were learned with."""


@dataclass(frozen=True)
class Plan:
    """How to scale a recording and set the registers. The defaults are the core's own."""

    activation: Activation = "tanh"
    centred: bool = False
    """Take the means off input and target."""
    margin: float | None = None
    """Put 1 this far above the target's peak, or with None keep a target within +-1 as it is."""
    warm: bool = False
    """Start with the first angle that makes b_0 and b_1 of this input uncorrelated."""
    ladder_rate: int = _INITIAL["ladder_rate"]
    angle_rate: int = _INITIAL["angle_rate"]
    track: int = _INITIAL["track"]
    guide: int = _INITIAL["guide"]
    epochs: int | None = None

    def scaling(self, recording: Recording) -> Scaling:
        if recording.start:
            scaling = recording.start[2]
        else:
            means = (recording.u.mean(), recording.target.mean()) if self.centred else (0, 0)
            scale = peak(recording.target - means[1]) * (1 + (self.margin or 0))
            if self.margin is None and self.activation == "tanh" and 1 / 16 < scale <= 1:
                scale = 1.0
            scaling = Scaling(float(means[0]), 1.0, float(means[1]), scale)
        spread = peak(np.subtract(recording.input_range, scaling.input_offset))
        return scaling._replace(input_scale=spread)

    def first_weights(self, recording: Recording, parameters: LatticeParameters) -> Codes:
        scaling = self.scaling(recording)
        angles, ladder = np.zeros(parameters.order), np.zeros(parameters.order + 1)
        if recording.start:
            angles, ladder = recording.start[0], recording.start[1] * scaling.input_scale
        elif self.warm:
            x = (recording.u - scaling.input_offset) / scaling.input_scale
            angles[0] = -math.asin(2 * (x[1:] @ x[:-1]) / (x[1:] @ x[1:] + x[:-1] @ x[:-1] + 1e-9))
        return learning_codes(angles, ladder, parameters)

    def set_up(self, device: Device, weights: Sequence[Codes]) -> None:
        """Give a device that is fresh from reset these settings, and weights for each channel."""
        for name in _INITIAL:
            device.write(name, getattr(self, name))
        for channel, codes in enumerate(weights):
            commit(device, channel, codes)


def best_plan(recordings: Sequence[Recording], order: int, fixed: Mapping[str, Any]) -> Plan:
    """The plan whose weights, once frozen, fit best; `fixed` members are the user's choice.

    It starts from the core's own settings and changes one thing at a time while that helps.
    """
    rehearsed = [_shortened(each) for each in recordings[:MOST_CHANNELS]]
    results: dict[Plan, tuple[float, int]] = {}

    def error(plan: Plan) -> float:
        if plan not in results:
            results[plan] = _rehearse(plan, rehearsed, order)
        return results[plan][0]

    best, before = Plan(**fixed), None
    while best != before:
        before = best
        for changes in (_scalings, _starts, _rates):
            for change in changes(best):
                plan = replace(best, **{**change, **fixed})
                if error(best) > GOOD_ENOUGH and error(plan) < error(best) - WORTHWHILE:
                    best = plan
    samples = results[best][1] * len(rehearsed[0].u)
    return replace(best, epochs=best.epochs or -(-samples // len(recordings[0].u)))


def _scalings(plan: Plan) -> Iterator[dict[str, Any]]:
    for centred in (False, True):
        yield {"activation": "none", "centred": centred, "margin": None}
        for margin in (None, 0.25):
            yield {"activation": "tanh", "centred": centred, "margin": margin}
    if plan.activation == "tanh" and plan.margin is not None:
        for factor in (1 / 64, 1 / 8, 1 / 2, 2**-0.5, 2**0.5, 2, 8):
            yield {"margin": min(max(plan.margin * factor, 2**-14), 16)}


def _starts(plan: Plan) -> Iterator[dict[str, Any]]:
    for warm in (False, True):
        for guide in (1, 0):
            yield {"warm": warm, "guide": guide}


def _rates(plan: Plan) -> Iterator[dict[str, Any]]:
    for ladder, angle in ((0, 1), (1, 1), (0, 2), (-1, 0), (0, -1), (-2, -2), (0, -3), (-4, -4)):
        yield {
            "ladder_rate": min(max(plan.ladder_rate + ladder, 1), training.FASTEST),
            "angle_rate": min(max(plan.angle_rate + angle, 1), training.FASTEST),
        }


def _shortened(recording: Recording) -> Recording:
    return recording._replace(u=recording.u[:MOST_ROWS], target=recording.target[:MOST_ROWS])


def _rehearse(plan: Plan, recordings: list[Recording], order: int) -> tuple[float, int]:
    """The least error in decibels, and the fewest epochs that come near it."""
    rows = len(recordings[0].u)
    most = min(plan.epochs or MOST_EPOCHS, max(2, SAMPLE_BUDGET // rows))
    stops = [most] if plan.epochs else np.unique(np.geomspace(1, most, 12).round().astype(int))
    parameters = LatticeParameters(order, activation=plan.activation, learns=True)
    errors = np.zeros(len(stops))
    for recording in recordings:
        model, scaling = parameters.model(), plan.scaling(recording)
        plan.set_up(model, [plan.first_weights(recording, parameters)])
        samples = scaling.samples(recording.u, recording.target, parameters)
        x = INPUT.to_float(samples[:, 0])
        for stop, epochs in enumerate(np.diff(stops, prepend=0)):
            model.replay(samples, int(epochs))
            total = reference.ladder_sum(parameters.lattice(snapshot(model, 0)), x)
            errors[stop] += _error(total, recording.target, scaling, plan) / len(recordings)
    enough = max(errors.min() + WORTHWHILE, GOOD_ENOUGH)
    return errors.min(), int(stops[np.argmax(errors <= enough)])


def _error(total: Floats, target: Floats, scaling: Scaling, plan: Plan) -> float:
    """Of the ladder's sums as a prediction, in decibels of the target.

    The first rows are left out: a recording seldom starts from rest, as the neuron does.
    """
    y = np.tanh(total) if plan.activation == "tanh" else total
    missed = (target - scaling.output_offset) / scaling.output_scale - y
    power = np.mean(np.square(target / scaling.output_scale))
    return decibels(np.mean(np.square(missed[min(len(y) // 32, BLOCK) :])), power)


def following_rate(
    plan: Plan, recordings: Sequence[Recording], weights: Sequence[Codes], order: int
) -> int | None:
    """The ladder rate that best follows the plant's drift from these weights, or None to freeze.

    A fast ladder also lowers its error by chasing whatever else is in the target. So each rate is
    judged by weights that are at least a block old, which can only gain from real drift.
    """
    parameters = LatticeParameters(order, activation=plan.activation, learns=True)
    rates = [None, *range(3, training.FASTEST + 1)]
    errors = np.zeros(len(rates))
    for whole, codes in zip(recordings[:MOST_CHANNELS], weights, strict=False):
        recording, scaling = _shortened(whole), plan.scaling(whole)
        samples = scaling.samples(recording.u, recording.target, parameters)
        lattice = parameters.lattice(codes)
        taps = reference.taps(lattice, INPUT.to_float(samples[:, 0]))
        frozen = _error(taps @ lattice.ladder, recording.target, scaling, plan)
        if frozen < GOOD_ENOUGH or len(samples) < 16 * BLOCK:
            continue
        for number, rate in enumerate(rates):
            if rate is None:
                continue
            model = parameters.model()
            replace(plan, ladder_rate=rate, angle_rate=0, track=1).set_up(model, [codes])
            ladders = [codes, codes]
            for start in range(0, len(samples), BLOCK):
                model.stream(samples[start : start + BLOCK])
                ladders.append(snapshot(model, 0))
            stale = parameters.ladder_format.to_float(ladders)[:, order:].repeat(BLOCK, axis=0)
            total = np.einsum("nj,nj->n", taps, stale[: len(taps)])
            errors[number] += _error(total, recording.target, scaling, plan) - frozen
    return rates[np.argmin(errors)]
