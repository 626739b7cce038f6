"""Each load of a copied flip-flop goes to a copy near it."""

import numpy as np
import pytest

from eigenlattice.flow.placement.districts import deal


def dealt(loads, copies):
    loads, copies = (np.array(each, np.int32) for each in (loads, copies))
    return deal(loads, np.array([0, len(loads)]), copies, np.array([0, len(copies)]))


def test_a_border_follows_a_gap():
    left, right = [(9, y) for y in range(0, 25, 5)], [(59, y) for y in range(0, 15, 5)]
    assert dealt(left + right, [(50, 0), (20, 0)]).tolist() == [1] * 5 + [0] * 3


@pytest.mark.parametrize("seed", range(10))
def test_shares_are_fair_and_no_tile_is_divided(seed):
    rng = np.random.default_rng(seed)
    count = rng.integers(2, 12)
    loads = rng.integers(20, size=(30 * count, 2))
    chosen = dealt(loads, rng.integers(20, size=(count, 2)))
    assert set(chosen) == set(range(count))
    assert np.bincount(chosen).max() <= 60
    assert len(np.unique(np.c_[loads, chosen], axis=0)) == len(np.unique(loads, axis=0))
