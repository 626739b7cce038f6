"""Each core, with random legal parameters and stimulus, against its model."""

import numpy as np
import pytest
from conformance import check_steps
from subjects import Trial, each_subject

from eigenlattice.sim.backends import simulate

CLOCKS = 4000


@each_subject
@pytest.mark.parametrize("seed", range(3))
def test_random_parameters_equal_the_model(subject, seed):
    rng = np.random.default_rng([seed, 7])
    core = subject.circuit(rng)
    print(core.parameters)
    samples = int(np.clip(CLOCKS // core.interval, 60, 1000))
    check_steps(core, subject.steps(core.parameters, rng, samples))


@each_subject
def test_a_long_trial_equals_the_model(subject):
    trial = Trial(subject)
    with simulate("verilator", trial.core) as device:
        trial.run(device)
