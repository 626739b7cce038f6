"""Deals the loads of a copied flip-flop among its copies, compiled with numba."""

import numpy as np

from eigenlattice.flow.placement.fabric import COLUMN
from eigenlattice.golden.jit import njit

IMBALANCE = 1.3
"""A district may have this many times its share of loads, so that a border can follow a gap."""


@njit(cache=True, nogil=True)
def deal(
    loads: np.ndarray, first_load: np.ndarray, copies: np.ndarray, first_copy: np.ndarray
) -> np.ndarray:
    """The copy for each load. Both are rows of x and y, family by family."""
    chosen = np.empty(len(loads), np.int32)
    for family in range(len(first_load) - 1):
        low, high = first_load[family], first_load[family + 1]
        own = copies[first_copy[family] : first_copy[family + 1]]
        if high > low:
            districts = _districts(loads[low:high], len(own))
            chosen[low:high] = first_copy[family] + _matched(loads[low:high], districts, own)
    return chosen


@njit(cache=True, nogil=True)
def _districts(points: np.ndarray, count: int) -> np.ndarray:
    """Number each point's district. A tile is never divided, since its loads may share a pin."""
    districts = np.zeros(len(points), np.int64)
    waiting = [(np.arange(len(points)), 0, count)]
    while waiting:
        members, first, count = waiting.pop()
        districts[members] = first
        if count == 1:
            continue
        across, up = COLUMN * points[members, 0], 1.0 * points[members, 1]
        along, beside = (across, up) if np.ptp(across) > np.ptp(up) else (up, across)
        keys = along + beside / 1024
        order = np.argsort(keys)
        cut, lower = _best_cut(keys[order], count)
        if cut:
            waiting.append((members[order[:cut]], first, lower))
            waiting.append((members[order[cut:]], first + lower, count - lower))
    return districts


@njit(cache=True, nogil=True)
def _best_cut(keys: np.ndarray, count: int) -> tuple[int, int]:
    """How many of the sorted points, and how many districts, lie below the best border."""
    size, total, below = len(keys), keys.sum(), 0.0
    most = np.ceil(IMBALANCE * size / count)
    best, highest = (0, 0), -np.inf
    for cut in range(1, size):
        below += keys[cut - 1]
        if keys[cut] > keys[cut - 1]:
            lower = min(max(round(count * cut / size), 1), count - 1)
            excess = max(cut / lower - most, (size - cut) / (count - lower) - most, 0)
            apart = (total - below) / (size - cut) - below / cut
            merit = apart**2 * cut * (size - cut) / size**2 - 1e6 * excess
            if merit > highest:
                best, highest = (cut, lower), merit
    return best


@njit(cache=True, nogil=True)
def _matched(points: np.ndarray, districts: np.ndarray, copies: np.ndarray) -> np.ndarray:
    """Each point's copy, after districts have exchanged theirs for as long as that helps."""
    count = len(copies)
    costs = np.zeros((count, count))
    for point, district in enumerate(districts):
        for copy in range(count):
            across, up = points[point, 0] - copies[copy, 0], points[point, 1] - copies[copy, 1]
            costs[district, copy] += (COLUMN * across) ** 2 + up**2
    held, changed = np.arange(count), True
    while changed:
        changed = False
        for one in range(count):
            for other in range(one):
                a, b = held[one], held[other]
                if costs[one, b] + costs[other, a] < costs[one, a] + costs[other, b]:
                    held[one], held[other], changed = b, a, True
    return held[districts]
