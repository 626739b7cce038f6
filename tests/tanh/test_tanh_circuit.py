"""The Verilog and its netlist against the integer model."""

import numpy as np
import pytest
from conformance import Stream, check_conformance, check_steps, check_verilog
from tanh.subject import steps

from eigenlattice.flow.synthesis import synthesize
from eigenlattice.golden.tanh.parameters import TanhParameters
from eigenlattice.hw.export import Export
from eigenlattice.hw.tanh.core import Tanh

MAIN = {
    "interpolated": TanhParameters(),
    "table": TanhParameters("table", lanes=2),
    "paper": TanhParameters("paper", gain=3),
}
AWKWARD = {
    "logic only": TanhParameters("table", table_bytes=128, input_bits=8, output_bits=8),
    "three lanes": TanhParameters(lanes=3),
    "five banks": TanhParameters("table", table_bytes=10000),
    "three words": TanhParameters(input_bits=24, output_bits=24, table_bytes=8192),
    "far past the knee": TanhParameters(input_fraction=8),
    "an entry for each code": TanhParameters(input_bits=4),
    "sigmoid": TanhParameters(function="sigmoid"),
    "falling and rising": TanhParameters(function="cos"),
    "negative values": TanhParameters("table", function="sin"),
    "constant": TanhParameters().fitted_to(np.zeros_like),
    "paper, 64 B": TanhParameters("paper", table_bytes=64, lanes=2),
    "paper, 64 kB": TanhParameters("paper", table_bytes=65536, gain=16),
}


def stimulus(parameters, samples):
    return steps(parameters, np.random.default_rng(1), samples)


@pytest.mark.parametrize("name", MAIN)
def test_conformance(name):
    check_conformance(Tanh(MAIN[name]), stimulus(MAIN[name], 150))
    check_verilog(Tanh(MAIN[name]))


@pytest.mark.parametrize("name", AWKWARD)
def test_awkward_sizes(name):
    check_steps(Tanh(AWKWARD[name]), stimulus(AWKWARD[name], 2000))
    check_verilog(Tanh(AWKWARD[name]))


@pytest.mark.parametrize("name", MAIN)
def test_every_input_code(name):
    source, lanes = MAIN[name].input_format, MAIN[name].lanes
    codes = np.arange(source.lowest, source.highest + 1).reshape(-1, lanes)
    check_steps(Tanh(MAIN[name]), [Stream(codes)], on="verilator")


@pytest.mark.parametrize(
    ("parameters", "block_rams", "dsps"),
    [
        (MAIN["interpolated"], 1, 1),
        (MAIN["table"], 1, 0),
        (MAIN["paper"], 1, 2),
        (TanhParameters("table", table_bytes=512), 0, 0),
    ],
)
def test_the_netlist_has_the_stated_blocks_and_equals_the_model(parameters, block_rams, dsps):
    export = Export(Tanh(parameters))
    cells = synthesize(export.verilog, export.name).counts()
    stated = (
        parameters.table.rom(parameters.lanes).block_rams,
        parameters.table.dsps(parameters.lanes),
    )
    assert (cells.get("RAMB18E1", 0), cells.get("DSP48E1", 0)) == stated == (block_rams, dsps)
    check_steps(Tanh(parameters), stimulus(parameters, 1000), on="netlist")
