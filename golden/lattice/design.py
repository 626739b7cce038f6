"""From filters to a neuron's parameters: word lengths, passive rotations, predicted accuracy."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from eigenlattice.golden.errors import InputError
from eigenlattice.golden.formats import Codes, Format
from eigenlattice.golden.lattice.analysis import decibels, frequency_grid, noise_gain, peak_gains
from eigenlattice.golden.lattice.filters import Lattice
from eigenlattice.golden.lattice.parameters import (
    INPUT,
    NARROW,
    OUTPUT_BITS,
    WIDE,
    Activation,
    LatticeParameters,
)

DEFAULT_ACCURACY = 75.0
MARGIN = 3.0
"""Decibels asked for beyond the accuracy, since a finite record scatters about the prediction."""
PEAK_ALLOWANCE = 30.0
"""Decibels by which the response at its worst frequency may fall short of the accuracy."""
NOISE_RMS = 0.125
"""Of the white input that the prediction is for."""
ROOMY = (7.9, 1.9, 1.9)
"""Ranges of states, ladder and output that leave room for other filters to be loaded."""


class Quantised(NamedTuple):
    """One channel's coefficients, and how many decibels their errors are below the design."""

    codes: Codes
    accuracy: float
    """On white noise, with the rounding of all arithmetic."""
    worst_frequency: float
    """The largest error of the response, against the response's peak."""

    def meets(self, accuracy: float) -> bool:
        return min(self.accuracy - MARGIN, self.worst_frequency + PEAK_ALLOWANCE) >= accuracy


def design(
    lattices: Sequence[Lattice],
    *,
    activation: Activation = "tanh",
    channels: int | None = None,
    accuracy: float = DEFAULT_ACCURACY,
) -> LatticeParameters:
    """The cheapest neuron that cannot overflow and is `accuracy` dB from the filters.

    There is one filter for each channel, or one for them all.
    """
    order = max(lattice.order for lattice in lattices)
    lattices = [lattice.padded(order) for lattice in lattices]
    channels = len(lattices) if channels is None else channels
    shape = LatticeParameters(order, channels, activation)
    keys = [np.concatenate([each.sines, each.cosines, each.ladder]).tobytes() for each in lattices]
    distinct = dict(zip(keys, lattices, strict=True))
    for parameters in _candidates(shape, list(distinct.values())):
        quantised = {key: quantise(each, parameters) for key, each in distinct.items()}
        filters = [quantised[key] for key in keys]
        predicted = min(each.accuracy for each in filters)
        worst = min(each.worst_frequency for each in filters)
        if all(each.meets(accuracy) for each in filters):
            note = (
                f"predicted {predicted:.1f} dB from the design on white noise, "
                f"{worst:.1f} dB at the worst frequency"
            )
            rows = tuple(tuple(each.codes.tolist()) for each in filters)
            return replace(parameters, coefficients=rows, notes=(("accuracy", note),))
    reached = math.floor(min(predicted - MARGIN, worst + PEAK_ALLOWANCE))
    raise InputError(
        f"the widest words hold this filter to {reached} dB, short of {accuracy:g} dB: its poles "
        "are too close to the unit circle. Widen the band, or accept less with --accuracy"
    )


def quantise(lattice: Lattice, parameters: LatticeParameters) -> Quantised:
    """Passive rotations, then the ladder that best makes up for what rounding did to them."""
    radians, shares = frequency_grid(lattice)
    wanted, root = lattice.response(radians), np.sqrt(shares)
    rotation, ladder = parameters.rotation_format, parameters.ladder_format

    def fitted(pairs: list[tuple[int, int]]) -> tuple[float, Codes]:
        sines, cosines = np.transpose(pairs)
        rotated = replace(lattice, sines=sines * rotation.step, cosines=cosines * rotation.step)
        taps = rotated.tap_responses(radians) * root[:, None]
        projected = taps.conj().T
        weights = ladder.quantise(
            np.linalg.solve((projected @ taps).real, (projected @ (wanted * root)).real)
        )
        miss = np.linalg.norm(taps @ ladder.to_float(weights) - wanted * root)
        return float(miss) ** 2, np.concatenate([sines, cosines, weights])

    choices = [
        _passive_pairs(sine, cosine, rotation)
        for sine, cosine in zip(lattice.sines, lattice.cosines, strict=True)
    ]
    pairs = [near[0] for near in choices]
    for j, near in enumerate(choices):
        pairs[j] = min(near, key=lambda pair: fitted([*pairs[:j], pair, *pairs[j + 1 :]])[0])
    miss, codes = fitted(pairs)

    built = parameters.lattice(codes)
    noise = noise_gain(built) * parameters.state_format.step**2
    if parameters.activation == "none":
        noise += parameters.sum_format.step**2
    noise += INPUT.step**2 * (power := shares @ np.abs(wanted) ** 2)
    return Quantised(
        codes,
        decibels(power, miss + noise / 12 / NOISE_RMS**2),
        decibels(np.abs(wanted).max() ** 2, np.abs(built.response(radians) - wanted).max() ** 2),
    )


def _passive_pairs(sine: float, cosine: float, format: Format) -> list[tuple[int, int]]:
    """The few codes nearest a rotation with sine^2 + cosine^2 strictly below 1, nearest first."""
    x, y = sine / format.step, cosine / format.step
    pairs = [
        (s, c)
        for s in range(round(x) - 2, round(x) + 3)
        for c in range(round(y) - 2, round(y) + 3)
        if c and s * s + c * c < 1 << 2 * format.fraction
    ]
    return sorted(pairs, key=lambda pair: math.dist(pair, (x, y)))[:4]


def _candidates(shape: LatticeParameters, lattices: list[Lattice]) -> Iterator[LatticeParameters]:
    """Formats that no input can overflow, from the cheapest to the most accurate."""
    state, output = np.max([peak_gains(lattice) for lattice in lattices], axis=0)
    needed = np.array([state, max(np.abs(each.ladder).max() for each in lattices), output])
    if not output:
        raise InputError("the filter's output is always 0")
    for words, least in ((NARROW, ROOMY), (NARROW, 0), (WIDE, 0)):
        # Quantised coefficients have slightly different gains, hence the 1%.
        integer_bits = np.ceil(np.log2(np.maximum(needed * 1.01, least))).astype(int) + 1
        fractions = ((words.state, words.coefficient, OUTPUT_BITS) - integer_bits).tolist()
        yield replace(
            shape,
            wide=words is WIDE,
            state_fraction=fractions[0],
            ladder_fraction=fractions[1],
            output_fraction=fractions[2],
        )
