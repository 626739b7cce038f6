"""Covariance eigenfilters and stimulus for the shared benches."""

from dataclasses import replace

import numpy as np
import stimulus
from conformance import check_steps
from steps import Read, Stream, Write

from eigenlattice.flow.fit import count_flip_flops, count_luts
from eigenlattice.flow.synthesis import synthesize
from eigenlattice.golden.covariance.instructions import SOLVER_DSPS
from eigenlattice.golden.covariance.parameters import EMITS, CovarianceParameters
from eigenlattice.golden.covariance.sizing import needs
from eigenlattice.golden.eigenfilter.parameters import SAMPLE, WEIGHT
from eigenlattice.hw.covariance.core import CovarianceEigenfilter
from eigenlattice.hw.export import Export

SCHEDULE = None
FORMS = {
    "whole": CovarianceParameters(2, 2),
    "complex lanes": CovarianceParameters(2, 1, True, "reconstruction", 2, solver_dsps=8),
    "folded": CovarianceParameters(3, 2, emit="residual", width=2, neurons=1, solver_dsps=16),
    "paired": CovarianceParameters(5, 1, width=3, paired=True),
    "in pieces": CovarianceParameters(4, 1, True, width=1, neurons=1, solver_dsps=1, interval=99),
}


def circuit(rng):
    parts = int(rng.choice([1, 1, 2]))
    inputs = int(rng.integers(2, 6 if parts == 1 else 3))
    components = int(rng.integers(1, min(inputs, 3) + 1))
    shape = {"samples_per_clock": int(rng.integers(1, 4))}
    if rng.random() < 0.6:
        width, neurons = (int(rng.integers(1, parts * most + 1)) for most in (inputs, components))
        shape = {"width": width, "neurons": neurons}
    parameters = CovarianceParameters(
        inputs,
        components,
        complex=parts == 2,
        emit=str(rng.choice([*EMITS])),
        solver_dsps=int(rng.choice(SOLVER_DSPS)),
        track=bool(rng.integers(2)),
        memory=int(2 ** rng.uniform(1, 9)),
        **shape,
    )
    if parameters.folding.can_pair and rng.random() < 0.7:
        parameters = replace(parameters, paired=True)
    return CovarianceEigenfilter(parameters)


def typical():
    return CovarianceEigenfilter(CovarianceParameters(2, 2, emit="residual"))


def correlated(parameters, rng, rows, size=0.15):
    inputs = parameters.folding.inputs
    mixing = rng.normal(size=(inputs, inputs)) / np.sqrt(inputs)
    noise = rng.normal(size=(rows * parameters.samples_per_clock, inputs))
    values = size * noise @ mixing + rng.uniform(-0.3, 0.3, inputs)
    return SAMPLE.quantise(values).reshape(rows, -1)


def steps(parameters, rng, samples):
    """The first stream outlasts an update, however few samples are asked for."""
    registers, part = parameters.registers, max(2, samples // 16)
    update = (parameters.update_blocks + 1) * parameters.folding.block

    def stream(rows, size=0.15):
        return Stream(correlated(parameters, rng, rows, size), rng.random(rows) < 0.2)

    def any_codes(name):
        return Write(name, rng.integers(WEIGHT.lowest, WEIGHT.highest + 1, registers[name].count))

    names = ("weights", "mean", "eigenvalues", "total_variance", "saturated")
    state = [Read(name) for name in names]
    options = [
        Write(name, rng.integers(1 << registers[name].bits))
        for name in ("removed", "lanes")
        if name in registers
    ]
    return [
        Read("weights"),
        stream(update + part, 10 ** rng.uniform(-3, -0.5)),
        Write("snapshot"),
        *state,
        Write("memory", rng.integers(4 * part)),
        Write("track", int(not parameters.track)),
        stream(4 * part + 1),
        Write("settle"),
        *state,
        *options,
        stream(2 * part),
        Write("freeze"),
        Read("freeze"),
        stream(part),
        any_codes("weights"),
        any_codes("mean"),
        Write("freeze", 0),
        stimulus.loud(parameters, rng, 2 * part),
        *state,
        Write("clear"),
        Write("restart"),
        Write("settle"),
        stream(2 * part),
        Write("snapshot"),
        *state,
    ]


def cells_of(parameters):
    """What synthesis makes, which must be within the estimate that chooses a folding."""
    export, planned = Export(CovarianceEigenfilter(parameters)), needs(parameters.folding)
    cells = synthesize(export.verilog, export.name).counts()
    assert cells["DSP48E1"] == planned.dsps
    assert cells["RAMB18E1"] <= planned.block_rams
    assert count_luts(cells) <= planned.luts
    assert count_flip_flops(cells) <= planned.flip_flops
    return cells


def check_netlist(parameters):
    """A settle in the middle of a block, and samples that use its result."""
    rng = np.random.default_rng(0)
    first, second = (Stream(correlated(parameters, rng, rows)) for rows in (11, 3))
    script = [first, Write("settle"), Read("weights"), Read("eigenvalues"), second]
    check_steps(CovarianceEigenfilter(parameters), script, on="netlist")
