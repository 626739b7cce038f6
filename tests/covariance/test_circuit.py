"""The Verilog and its netlist equal the integer model."""

import numpy as np
import pytest
from conformance import check_conformance, check_steps, check_verilog
from covariance import subject
from covariance.subject import FORMS
from steps import Read, Stream, Write

from eigenlattice.golden import target
from eigenlattice.golden.covariance.parameters import CovarianceParameters, routines_for
from eigenlattice.hw import banked_ram
from eigenlattice.hw.covariance import scores
from eigenlattice.hw.covariance.core import CovarianceEigenfilter


@pytest.mark.parametrize("form", FORMS)
def test_every_register_and_mode(form):
    parameters = FORMS[form]
    steps = subject.steps(parameters, np.random.default_rng(0), 100)
    check_steps(CovarianceEigenfilter(parameters), steps)


@pytest.mark.parametrize("parameters", [(2, 1), (2, 1, False, "residual", 1, 1)], ids=str)
def test_gaps_stalls_and_reset(parameters):
    parameters = CovarianceParameters(*parameters)
    rows = parameters.update_samples + 2 * parameters.folding.block
    samples = subject.correlated(parameters, np.random.default_rng(0), rows)
    steps = [Stream(samples), Write("settle"), Read("weights"), Read("eigenvalues")]
    check_conformance(CovarianceEigenfilter(parameters), steps)


def test_deep_memories_and_long_scores(monkeypatch):
    """Tiny block RAMs and cascades give a small core the banks and the digits of a large one."""
    for module in (target, banked_ram):
        monkeypatch.setattr(module, "BLOCK_RAM_WORDS", 16)
    monkeypatch.setattr(scores, "LONGEST_CASCADE", 2)
    parameters = CovarianceParameters(7, 1, width=3, paired=True)
    routines_for.cache_clear()
    try:
        assert parameters.routines.pace.bank_clocks > 0
        steps = subject.steps(parameters, np.random.default_rng(0), 100)
        check_steps(CovarianceEigenfilter(parameters), steps, on="verilator")
    finally:
        routines_for.cache_clear()


def test_lint_and_no_x():
    check_verilog(CovarianceEigenfilter(FORMS["in pieces"]))


def test_the_netlist_equals_the_model():
    """tests/campaigns has the other forms, which take minutes."""
    subject.check_netlist(CovarianceParameters(2, 1, width=1, solver_dsps=1))
