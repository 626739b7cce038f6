"""Each core, with random legal parameters and stimulus, against its model."""

import pytest
from subjects import Trial, check_random_core, each_subject

from eigenlattice.sim.live import VerilatorDevice


@each_subject
@pytest.mark.parametrize("seed", range(3))
def test_random_parameters_equal_the_model(subject, seed):
    check_random_core(subject, seed)


@each_subject
def test_a_long_trial_equals_the_model(subject):
    trial = Trial(subject)
    with VerilatorDevice(trial.core, [trial.verilog], "subject") as device:
        trial.run_brief(device)
        device.reset()
        trial.run_long(device)
