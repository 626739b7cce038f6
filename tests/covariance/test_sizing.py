"""The folding that a budget, a rate or a part gives."""

import pytest

from eigenlattice.flow.parts import find_part
from eigenlattice.golden.covariance.parameters import CovarianceParameters
from eigenlattice.golden.covariance.sizing import folded
from eigenlattice.golden.errors import InputError

PART = find_part("xc7z020clg400-1")


@pytest.mark.parametrize(
    ("size", "dsps"),
    [((3, 3), 20), ((8, 4), 76), ((8, 2, True), 160), ((3, 3, False, "scores", 8), PART.dsps)],
    ids=str,
)
def test_a_transfer_in_every_clock(size, dsps):
    parameters = folded(CovarianceParameters(*size), part=PART)
    assert parameters.clocks_per_transfer == 1
    assert parameters.folding.dsps <= dsps


def test_samples_are_paired_only_for_speed():
    whole = CovarianceParameters(64, 8)
    fastest, slower = folded(whole, part=PART), folded(whole, interval=20, part=PART)
    assert (fastest.paired, fastest.clocks_per_transfer) == (True, 11)
    assert not slower.paired
    assert folded(whole, interval=11, part=PART).paired


def test_a_slower_stream_never_takes_more_dsps():
    intervals = (1, 2, 3, 7, 20, 100, 3333)
    cores = [folded(CovarianceParameters(6, 2), interval=interval) for interval in intervals]
    dsps = [each.folding.dsps for each in cores]
    assert dsps == sorted(dsps, reverse=True)
    assert dsps[-1] == 3
    assert all(each.clocks_per_transfer <= n for each, n in zip(cores, intervals, strict=True))


def test_what_cannot_fit_is_named():
    with pytest.raises(InputError, match="at 16 samples a clock needs 241 DSP48E1"):
        folded(CovarianceParameters(3, 3, samples_per_clock=16), part=PART)
