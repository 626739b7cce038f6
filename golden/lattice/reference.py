"""Equations 1 and 2 in floating point: what the integer model approximates."""

import numpy as np
from numba import njit
from numpy.typing import ArrayLike

from eigenlattice.golden.formats import Floats
from eigenlattice.golden.lattice.filters import Lattice


def taps(lattice: Lattice, x: ArrayLike) -> Floats:
    """b_0..b_M, one row for each sample, from a state of zero."""
    return _filter(lattice.sines, lattice.cosines, np.eye(lattice.order + 1), _samples(x))


def ladder_sum(lattice: Lattice, x: ArrayLike) -> Floats:
    """The neuron's output before its activation, from a state of zero."""
    return _filter(lattice.sines, lattice.cosines, lattice.ladder[None], _samples(x))[:, 0]


def _samples(x: ArrayLike) -> Floats:
    return np.array(x, dtype=np.float64)


@njit(cache=True)
def _filter(sines: Floats, cosines: Floats, ladders: Floats, x: Floats) -> Floats:
    backward = np.zeros(len(sines) + 1)
    sums = np.zeros((len(x), len(ladders)))
    for n, forward in enumerate(x):
        for j in range(len(sines) - 1, -1, -1):
            backward[j + 1] = sines[j] * forward + cosines[j] * backward[j]
            forward = cosines[j] * forward - sines[j] * backward[j]
        backward[0] = forward
        for row in range(len(ladders)):
            for j in range(len(backward)):
                sums[n, row] += ladders[row, j] * backward[j]
    return sums
