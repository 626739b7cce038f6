"""Each core, with random legal parameters and stimulus, against its model."""

import pytest
from subjects import Trial, check_random_core, each_subject

from eigenlattice.sim.backends import simulate


@each_subject
@pytest.mark.parametrize("seed", range(3))
def test_random_parameters_equal_the_model(subject, seed):
    check_random_core(subject, seed)


@each_subject
def test_a_long_trial_equals_the_model(subject):
    trial = Trial(subject)
    with simulate("verilator", trial.core) as device:
        trial.run(device)
