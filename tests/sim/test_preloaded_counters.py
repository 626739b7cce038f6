"""The eigenfilter's sample count is the one counter of a core that 10^8 samples do not wrap."""

import re

import numpy as np
import pytest
from eigenfilter import subject

from eigenlattice.golden.eigenfilter.model import COUNT
from eigenlattice.golden.eigenfilter.parameters import SCHEDULE
from eigenlattice.hw.export import Export
from eigenlattice.sim.live import IcarusDevice
from eigenlattice.sim.steps import Read, Stream, Write, perform


@pytest.mark.parametrize("bit", range(SCHEDULE.count_bits - 3, SCHEDULE.count_bits + 1))
def test_the_sample_count_passes_each_power_of_two(bit):
    export, start = Export(subject.typical()), (1 << bit) - 512
    text, places = re.subn(r"(annealer_count <= \d+'d)0;", rf"\g<1>{start};", export.verilog)
    assert places
    parameters = export.core.parameters
    samples = subject.correlated(parameters, np.random.default_rng(bit), 1500)
    steps = [Stream(samples), Write("snapshot"), Read("weights"), Read("mean")]
    model = parameters.model()
    model._state.scalars[COUNT] = start
    expected = perform(model, steps)
    assert not np.array_equal(expected[0], perform(parameters.model(), steps)[0])
    with IcarusDevice(export.core, [text], export.name) as device:
        np.testing.assert_equal(perform(device, steps), expected)
