"""Many more random cores than the suite draws: `make soak`"""

import pytest
from subjects import check_random_core, each_subject


@each_subject
@pytest.mark.parametrize("seed", range(100, 140))
def test_random_parameters_equal_the_model(subject, seed):
    check_random_core(subject, seed)
