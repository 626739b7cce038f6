"""How large a lattice's signals get, and how far a quantised one is from its design."""

from typing import NamedTuple

import numpy as np

from eigenlattice.golden.errors import InputError
from eigenlattice.golden.formats import Floats
from eigenlattice.golden.lattice.filters import Lattice

CLOSEST_POLE = 1e-6
"""To the unit circle. The widest words miss such a pole by a few percent of that distance."""
BLOCK_DOUBLINGS = 12


class PeakGains(NamedTuple):
    """The largest magnitudes that any input within +-1 can cause."""

    state: float
    output: float


def peak_gains(lattice: Lattice) -> PeakGains:
    """Sums of the impulse responses' magnitudes, in blocks until the state has died away."""
    radius = np.abs(lattice.poles).max()
    if 1 - radius < CLOSEST_POLE:
        raise InputError(
            f"a pole of radius {radius:.9f} is too close to the unit circle for fixed point"
        )
    order = lattice.order
    forward, backward = lattice.nodes()
    nodes = np.vstack([forward, backward, lattice.ladder @ backward])
    leap, states = backward[:order, :order], backward[:order, order : order + 1]
    for _ in range(BLOCK_DOUBLINGS):
        states, leap = np.hstack([states, leap @ states]), leap @ leap
    sums = np.abs(nodes[:, order])
    while np.abs(states).max() > 1e-4 * (1 - radius):
        sums += np.abs(nodes[:, :order] @ states).sum(axis=1)
        states = leap @ states
    return PeakGains(sums[:-1].max(), sums[-1])


def noise_gain(lattice: Lattice) -> float:
    """Output power for white errors of unit power on the input and on each rotation's outputs."""
    order = lattice.order
    backward = lattice.nodes()[1]
    output = lattice.ladder @ backward
    leap, entry = backward[:order, :order], backward[:order, order:]
    covariance = entry @ entry.T
    for _ in range(32):
        covariance, leap = covariance + leap @ covariance @ leap.T, leap @ leap
    return float(output[:order] @ covariance @ output[:order] + output[order:] @ output[order:])


def frequency_grid(lattice: Lattice) -> tuple[Floats, Floats]:
    """Frequencies from 0 to pi that resolve every pole, and the share of the band of each."""
    poles = lattice.poles
    poles = poles[poles.imag >= 0, None]
    near_poles = np.angle(poles) + (1 - np.abs(poles)) * np.sinh(np.linspace(-10, 10, 161))
    radians = np.unique(np.append(near_poles, np.linspace(0, np.pi, 257)).clip(0, np.pi))
    edges = np.concatenate([[0], (radians[1:] + radians[:-1]) / 2, [np.pi]])
    return radians, np.diff(edges) / np.pi


def decibels(power: float, reference: float) -> float:
    """A power ratio, kept finite."""
    tiny = 1e-300
    return float(10 * np.clip(np.log10(power + tiny) - np.log10(reference + tiny), -30, 30))
