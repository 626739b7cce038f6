"""Tries ways to scale and learn a recording on the model, so that its user need not."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np

from eigenlattice.golden.formats import Codes, Floats
from eigenlattice.golden.lattice import reference, training
from eigenlattice.golden.lattice.analysis import decibels
from eigenlattice.golden.lattice.host import snapshot
from eigenlattice.golden.lattice.parameters import INPUT, LatticeParameters
from eigenlattice.golden.lattice.plan import Plan, Recording
from eigenlattice.golden.lattice.scaling import Scaling

MOST_ROWS = 1 << 17
MOST_CHANNELS = 4
SAMPLE_BUDGET = 1 << 18
"""Of one channel, over all epochs."""
MOST_EPOCHS = 256
GOOD_ENOUGH = -66.0
"""Decibels of error below which nothing more is tried."""
WORTHWHILE = 0.05
"""Decibels that another setting must gain."""
EPOCH_CHARGE = 0.15
"""Decibels that twice the epochs must gain."""
SHORTEST_BLOCK, LONGEST_BLOCK = 64, 256
RATE_MOVES = (
    (0, 1),
    (1, 1),
    (0, 2),
    (-1, 0),
    (0, -1),
    (-2, -2),
    (0, -3),
    (-3, 0),
    (-4, -4),
    (-3, -6),
)
"""Changes of the ladder's and the angles' rates that are tried."""


class Trial(NamedTuple):
    error: float
    """In decibels, of the frozen weights, or of the last epoch for a plan that tracks."""
    epochs: int
    weights: list[Codes]
    cost: float
    """The error, with a charge for the epochs that it took."""


def best_plan(recordings: Sequence[Recording], order: int, fixed: Mapping[str, Any]) -> Plan:
    """The plan that predicts best. `fixed` members are the user's choice.

    If the core's own settings leave much error, one thing at a time is changed while that helps.
    Where the plant drifts, angles that fit best when frozen can be poor ones to follow it with, so
    a plan that only ever moves the ladder competes with the result.
    """
    rehearsed = [
        each._replace(u=each.u[:MOST_ROWS], target=each.target[:MOST_ROWS])
        for each in recordings[:MOST_CHANNELS]
    ]

    @cache
    def trial(plan: Plan) -> Trial:
        return _rehearse(plan, rehearsed, order)

    def changed(plan: Plan, **changes: Any) -> Plan:
        return replace(plan, **{**changes, **fixed})

    def improved(best: Plan, *searches: Callable[[Plan], Iterator[dict[str, Any]]]) -> Plan:
        before = None
        while best != before:
            before = best
            for search in searches:
                for changes in search(best):
                    plan, held = changed(best, **changes), trial(best)
                    if held.error > GOOD_ENOUGH and trial(plan).cost < held.cost - WORTHWHILE:
                        best = plan
        return best

    best = changed(Plan())
    if trial(best).error > GOOD_ENOUGH:
        linear = changed(best, activation="none")
        start = min(linear, best, key=lambda plan: trial(plan).cost)
        best = improved(start, _scalings, _starts, _rates)
        if trial(best).error > GOOD_ENOUGH and "following" not in fixed:
            ladder_only = improved(
                changed(linear, tuned_to="input", angle_rate=0), _offsets, _slower
            )
            _, best = min(
                (_followed(plan, trial(plan), rehearsed, order) for plan in (ladder_only, best)),
                key=itemgetter(0),
            )
    samples = trial(replace(best, following=fixed.get("following"))).epochs * len(rehearsed[0].u)
    return replace(best, epochs=best.epochs or -(-samples // len(recordings[0].u)))


def _offsets(plan: Plan) -> Iterator[dict[str, Any]]:
    yield {"centred": not plan.centred}


def _slower(plan: Plan) -> Iterator[dict[str, Any]]:
    for steps in (2, 4):
        yield {"ladder_rate": max(plan.ladder_rate - steps, 1)}


def _scalings(plan: Plan) -> Iterator[dict[str, Any]]:
    for centred in (False, True):
        yield {"activation": "none", "centred": centred, "margin": None}
        for margin in (None, 1 / 64, 1 / 4):
            yield {"activation": "tanh", "centred": centred, "margin": margin}
    if plan.activation == "tanh" and plan.margin is not None:
        for factor in (1 / 8, 1 / 2, 2**-0.25, 2**0.25, 2, 8):
            yield {"margin": min(max(plan.margin * factor, 2**-14), 16)}


def _starts(plan: Plan) -> Iterator[dict[str, Any]]:
    for tuned_to in (None, "input", "target"):
        for guide in (1, 0):
            yield {"tuned_to": tuned_to, "guide": guide}


def _rates(plan: Plan) -> Iterator[dict[str, Any]]:
    for ladder, angle in RATE_MOVES:
        yield {
            "ladder_rate": min(max(plan.ladder_rate + ladder, 1), training.FASTEST),
            "angle_rate": min(max(plan.angle_rate + angle, 1), training.FASTEST),
        }


def _rehearse(plan: Plan, recordings: list[Recording], order: int) -> Trial:
    """With the fewest epochs that come near the least error."""
    rows = len(recordings[0].u)
    most = min(plan.epochs or MOST_EPOCHS, max(2, SAMPLE_BUDGET // rows))
    stops = [most] if plan.epochs else np.unique(np.geomspace(1, most, 12).round().astype(int))
    parameters = LatticeParameters(order, activation=plan.activation, learns=True)
    errors = np.zeros(len(stops))
    weights: list[list[Codes]] = [[] for _ in stops]
    for recording in recordings:
        model, scaling = parameters.model(), plan.scaling(recording)
        plan.set_up(model, [plan.first_weights(recording, parameters)])
        samples = scaling.samples(recording.u, recording.target, parameters)
        x = INPUT.to_float(samples[:, 0])
        for stop, epochs in enumerate(np.diff(stops, prepend=0)):
            y = parameters.output_format.to_float(model.replay(samples, int(epochs))[:, 0])
            weights[stop].append(codes := snapshot(model, 0))
            if not plan.track:
                y = _activated(reference.ladder_sum(parameters.lattice(codes), x), plan)
            errors[stop] += _error(y, recording.target, scaling) / len(recordings)
    costs = np.maximum(errors, GOOD_ENOUGH) + EPOCH_CHARGE * np.log2(stops)
    stop = costs.argmin()
    return Trial(errors[stop], int(stops[stop]), weights[stop], costs[stop])


def _activated(total: Floats, plan: Plan) -> Floats:
    return np.tanh(total) if plan.activation == "tanh" else total


def _error(y: Floats, target: Floats, scaling: Scaling) -> float:
    """Of the neuron's outputs, in decibels of the target.

    The first rows are left out: a recording seldom starts from rest, as the neuron does.
    """
    missed = (target - scaling.output_offset) / scaling.output_scale - y
    power = np.square(target / scaling.output_scale).mean()
    return decibels(np.square(missed[len(y) // 32 :]).mean(), power)


def _followed(
    plan: Plan, trial: Trial, recordings: list[Recording], order: int
) -> tuple[float, Plan]:
    """The least error from a trial's weights, frozen or following, and the plan that gives it.

    A fast ladder also lowers its error by chasing whatever else is in the target. So each rate is
    judged by weights that are at least a block old, which can only gain from real drift.
    """
    block = min(len(recordings[0].u) // 16, LONGEST_BLOCK)
    if block < SHORTEST_BLOCK:
        return trial.error, plan
    parameters = LatticeParameters(order, activation=plan.activation, learns=True)
    plans = [replace(plan, following=rate) for rate in range(3, training.FASTEST + 1)]
    errors = np.zeros(len(plans))
    for recording, codes in zip(recordings, trial.weights, strict=True):
        scaling = plan.scaling(recording)
        samples = scaling.samples(recording.u, recording.target, parameters)
        taps = reference.taps(parameters.lattice(codes), INPUT.to_float(samples[:, 0]))
        for number, following in enumerate(plans):
            model = parameters.model()
            ladders = following.led_in(model, [codes], samples) * 2
            following.last_pass().set_up(model, ladders[:1])
            for start in range(0, len(samples), block):
                model.stream(samples[start : start + block])
                ladders.append(snapshot(model, 0))
            stale = parameters.ladder_format.to_float(ladders)[:, order:].repeat(block, axis=0)
            y = _activated(np.einsum("nj,nj->n", taps, stale[: len(taps)]), plan)
            errors[number] += _error(y, recording.target, scaling) / len(recordings)
    return min((trial.error, plan), (errors.min(), plans[errors.argmin()]), key=itemgetter(0))
