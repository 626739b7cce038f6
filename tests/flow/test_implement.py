"""Real place and route: the clock rate can be believed, and placing changes no logic."""

import math
import random
import re
from collections import defaultdict
from functools import cache
from threading import Event

import pytest

from eigenlattice.flow import bitstream, implement, nextpnr
from eigenlattice.flow.constraints import Pin, xdc
from eigenlattice.flow.database import Database
from eigenlattice.flow.errors import ToolError
from eigenlattice.flow.fanout import COPY_OF
from eigenlattice.flow.fit import FitError
from eigenlattice.flow.graph import TimingGraph
from eigenlattice.flow.harness import register_ports
from eigenlattice.flow.interconnect import load_interconnect
from eigenlattice.flow.netlist import FLIP_FLOPS, Netlist, pins, primitive, setting
from eigenlattice.flow.parts import find_part
from eigenlattice.flow.routing import router
from eigenlattice.flow.sdf import ROUTED_WIRE
from eigenlattice.flow.synthesis import synthesize
from eigenlattice.flow.wires import routed_delays
from eigenlattice.golden.errors import CheckError, InputError

PART = find_part("xc7z010")
LUT_PINS = {"A1": 480, "A2": 470, "A3": 320, "A4": 250, "A5": 80}
"""Picoseconds that the SDF leaves out, at least."""
CHAINED = """
module top(input clk, input signed [15:0] a, b, c, d, output reg signed [31:0] result);
  wire signed [31:0] first = a * b;
  wire signed [31:0] second = $signed(first[30:15]) * c;
  wire signed [31:0] third = $signed(second[30:15]) * d;
  always @(posedge clk) result <= third ^ third >> 1;
endmodule"""
MIXED = """
module top(input clk, reset, input [31:0] x, output reg [31:0] y, output reg less);
  reg [31:0] sum = 0, taps = 0, history [0:15];
  reg [15:0] store [0:255], word, late;
  reg choice = 1;
  integer i;
  always @(posedge clk) begin
    choice <= x[0] ^ choice;
    sum <= reset ? 32'h55 : sum + (choice ? x : ~x);
    history[0] <= choice ? sum : x;
    for (i = 1; i < 16; i = i + 1) history[i] <= history[i - 1];
    if (x[1]) taps <= history[15] - history[7];
    store[x[7:0]] <= history[3];
    word <= store[x[15:8]];
    late <= word;
    y <= choice ? taps : {late, late};
    less <= taps < sum;
  end
endmodule"""
BLOCK_RAM = """
module top(input clk, input [9:0] write_at, read_at, input [17:0] x, output reg [17:0] y);
  reg [17:0] store [0:1023], word;
  always @(posedge clk) begin
    store[write_at] <= x;
    word <= store[read_at];
    y <= word;
  end
endmodule"""


def test_three_chained_multipliers_are_slow(tmp_path):
    result = implement.measure(CHAINED, "top", PART, tmp_path, seeds=2)
    assert 55 < result.median_mhz <= result.fmax_mhz < 80
    assert result.cells["DSP48E1"] == 3
    slowest = result.paths[0]
    assert re.match(r"[ab]\[", slowest.start) and slowest.end.startswith("result[")
    assert [step.split()[0] for step in slowest.through] == ["DSP48E1"] * 3 + ["LUT"]
    # Clock to output, three times A to P or B to P, a LUT, set-up, skew and jitter.
    assert 0.55 + 3 * 3.656 <= slowest.period_ns - slowest.wires_ns <= 0.8 + 3 * 3.841
    assert {path.name for path in tmp_path.iterdir()} == {"design.sdf", "routed.json"}
    assert list(result.report()["seeds"]) == ["1", "2"]


def place_and_route(verilog, folder):
    netlist, database = synthesize(verilog, "top"), Database(PART)
    design = nextpnr.PackedDesign(netlist, register_ports(netlist, database), database, folder)
    routing = design.route(1, Event())
    return netlist, design, routing, Netlist((routing.folder / nextpnr.ROUTED).read_bytes())


@pytest.fixture(scope="module")
def mixed(tmp_path_factory):
    return place_and_route(MIXED, tmp_path_factory.mktemp("mixed"))


def test_the_rate_is_below_what_the_sdf_allows(mixed):
    """Worked out from the two files alone, with the least figures that Vivado's reports show."""
    _, _, routing, routed = mixed
    sdf = (routing.folder / nextpnr.SDF).read_text().replace("\\", "")
    into = defaultdict(list)
    for source, output, sink, pin, time in ROUTED_WIRE.findall(sdf):
        into[sink, pin].append(((source, output), float(time)))
    for cell, body in re.findall(r"\(INSTANCE (\S+)\)(.*?)(?=\(CELLTYPE|$)", sdf, re.S):
        is_lut = routed.cells[cell]["type"] == "SLICE_LUTX"
        for pin, output, time in re.findall(r"\(IOPATH (\w+) (\w+) .*:([\d.]+)\)", body):
            into[cell, output].append(((cell, pin), float(time) + is_lut * LUT_PINS.get(pin, 0)))

    @cache
    def arrival(cell, pin):
        kind = routed.cells[cell]["type"]
        if kind.startswith("RAMB18"):
            return -math.inf
        if pin == "Q":
            return 456
        return max((arrival(*source) + time for source, time in into[cell, pin]), default=-math.inf)

    ends = (
        arrival(name, pin) + setup
        for name in routed.of_type(*FLIP_FLOPS)
        for pin, setup in (("D", -45), ("CE", 110), ("SR", 429))
    )
    assert 0.6 <= routing.fmax_mhz / (1e6 / max(ends)) <= 1


def test_the_latest_signals_get_the_fastest_pins(mixed):
    _, design, _, routed = mixed
    interconnect = load_interconnect(design.database)
    graph = TimingGraph(routed, design.database.folder / "timings", interconnect.is_slicem)
    wires = routed_delays(interconnect, routed, graph)
    periods = graph.periods(graph.with_wires(graph.slow, wires.slow))[graph.wire_edges]
    latest = {}
    for period, delay, (_, _, (cell, pin)) in zip(
        periods, wires.in_slices, graph.wires, strict=True
    ):
        if routed.cells[cell]["attributes"].get("X_ORIG_TYPE") in ("LUT2", "LUT3"):
            latest[cell] = max(latest.get(cell, (0, "")), (period - delay, pin))
    slowest = [pin for _, pin in sorted(latest.values())[-40:]]
    assert sum(pin in ("A1", "A2") for pin in slowest) <= 4  # 13 by chance


def test_the_sdf_holds_routed_delays_to_luts_and_not_nextpnrs_guess(mixed):
    _, _, routing, routed = mixed

    def guess(*cells):
        bels = (routed.cells[cell]["attributes"]["NEXTPNR_BEL"] for cell in cells)
        (x0, y0), (x1, y1) = (map(int, re.findall(r"\d+", bel)[:2]) for bel in bels)
        return 500 + 25 * abs(x1 - x0) + 50 * abs(y1 - y0)

    wires = ROUTED_WIRE.findall((routing.folder / nextpnr.SDF).read_text().replace("\\", ""))
    guessed = [
        float(time) == guess(source, sink)
        for source, _, sink, _, time in wires
        if routed.cells[sink]["type"] == "SLICE_LUTX" and not source.startswith("$PACKER")
    ]
    assert len(guessed) > 500
    assert sum(guessed) < len(guessed) / 50  # by chance


def test_nextpnr_finds_no_spare_exit_from_a_slice(mixed):
    """It would follow one, and might never come back."""
    *_, routing, routed = mixed
    given = Netlist((routing.folder / "placed.json").read_bytes())
    routes = (net.get("attributes", {}).get("ROUTING", "") for net in given.nets.values())
    taken = {"/".join(step.split("/")[:2]) for route in routes for step in route.split(";")}
    luts = [cell for cell in routed.cells.values() if cell["type"] == "SLICE_LUTX"]
    positions = {lut["attributes"]["NEXTPNR_BEL"][:-4] for lut in luts}
    assert len(positions) > 100
    assert {position + way for position in positions for way in ("", "MUX")} <= taken


def test_a_seed_gives_the_same_placement_again(mixed):
    place = mixed[1].placer.place
    assert place(1, Event()) == place(1, Event()) != place(2, Event())


def next_state(netlist, state, lut_output):
    """The inputs of each flip-flop, given the outputs of all the cells that store."""
    drivers = {
        bit: (name, port + str(index) * (len(cell["connections"][port]) > 1))
        for name, cell in netlist.cells.items()
        for port, index, bit in pins(cell, "output")
    }

    def pin(cell, port, index="", idle=0):
        bits = cell["connections"].get(f"{port}{index}")
        bits = bits or cell["connections"].get(port, [])[index or 0 :]
        return value(bits[0]) if bits else idle

    @cache
    def value(bit):
        if bit in ("0", "1"):
            return int(bit)
        name, port = drivers[bit]
        cell = netlist.cells[name]
        if cell["type"].startswith("PSEUDO"):
            return int("VCC" in cell["type"])
        if cell["type"] == "CARRY4":
            carry = pin(cell, "CI") | pin(cell, "CIN") | pin(cell, "CYINIT")
            for place in range(int(port[-1]) + port.startswith("CO")):
                carry = carry if pin(cell, "S", place) else pin(cell, "DI", place)
            return carry if port.startswith("CO") else carry ^ pin(cell, "S", int(port[-1]))
        if primitive(cell).startswith(("LUT", "INV")):
            return lut_output(cell, pin)
        return state(cell["attributes"].get(COPY_OF, name), port.replace("O6", "Q"))

    return {
        name: (pin(c, "D"), pin(c, "CE", idle=1), pin(c, "R") | pin(c, "S") | pin(c, "SR"))
        for name, c in netlist.of_type(*FLIP_FLOPS).items()
    }


def check_same_logic(netlist, design, routing, routed):
    """The routed design, with the LUT tables of its FASM, must compute what the netlist does."""
    tiles = {name: f"X{t['grid_x']}Y{t['grid_y']}" for name, t in design.database.tiles.items()}
    fasm = (routing.folder / nextpnr.FASM).read_text()
    written = re.findall(r"(\w+)\.SLICE._(X\d)\.(.)LUT\.INIT\[63:0\] = 64'b(\d+)", fasm)
    tables = {f"{tiles[tile]}/SLICE_{x}Y0.{at}": int(bits, 2) for tile, x, at, bits in written}

    def logical(lut, pin):
        index = sum(pin(lut, f"I{n}") << n for n in range(6))
        return 1 - pin(lut, "I") if lut["type"] == "INV" else setting(lut, "INIT") >> index & 1

    def physical(lut, pin):
        bel = lut["attributes"]["NEXTPNR_BEL"]
        index = sum(pin(lut, f"A{n + 1}", idle=1) << n for n in range(int(bel[-4])))
        return tables[bel[:-4]] >> index & 1

    for seed in range(20):

        def state(name, port, seed=seed):
            return random.Random(f"{seed} {name} {port}").getrandbits(1)

        assert next_state(routed, state, physical) == next_state(netlist, state, logical)


def test_placing_and_routing_change_no_logic(mixed):
    routed = mixed[-1]
    assert any(COPY_OF in cell["attributes"] for cell in routed.cells.values())
    assert any("$passed" in name for name in routed.nets)
    check_same_logic(*mixed)


def test_a_block_ram_meets_its_hold_times_and_its_own_limit(tmp_path):
    """Its data pins hold for longer than a flip-flop and the shortest wire take."""
    results = place_and_route(BLOCK_RAM, tmp_path)
    check_same_logic(*results)
    assert results[2].timing.hold_slack_ns >= 0
    assert results[2].paths[0].end == "its own limit"


def test_a_missed_hold_time_is_found(tmp_path, monkeypatch):
    monkeypatch.setattr(router._Negotiation, "_lengthen", lambda self: self._loads.least > 0)
    with pytest.raises(ToolError, match="a hold time is missed"):
        place_and_route(BLOCK_RAM, tmp_path)


def test_a_build_that_misses_its_clock_tries_again_and_leaves_nothing(tmp_path):
    verilog = """module top(input clk, output led);
      reg [31:0] count = 0;
      always @(posedge clk) count <= count + 1;
      assign led = count[31];
    endmodule"""
    said = []
    sites = {"clk": Pin("H16"), "led": Pin("R14")}
    with pytest.raises(CheckError, match=r"misses its clock.*count\["):
        bitstream.build(verilog, "top", PART, tmp_path, pins=sites, clock_mhz=900, say=said.append)
    assert [line[:6] for line in said[-2:]] == ["Seed 1", "Seed 2"]
    assert list(tmp_path.iterdir()) == []
    netlist = synthesize(verilog, "top", pads=True)
    for bad in ({"clk": Pin("H16")}, sites | {"led": Pin("Z99")}, sites | {"led": Pin("R14", "]")}):
        with pytest.raises(InputError):
            xdc(netlist, bad, Database(PART))


def test_a_seed_that_does_not_route_is_replaced(tmp_path, monkeypatch):
    route = nextpnr.PackedDesign.route

    def all_but_the_first(design, seed, cancel):
        if seed == 1:
            raise ToolError("no route")
        return route(design, seed, cancel)

    monkeypatch.setattr(nextpnr.PackedDesign, "route", all_but_the_first)
    verilog = "module top(input clk, a, output reg y); always @(posedge clk) y <= y ^ a; endmodule"
    assert list(implement.measure(verilog, "top", PART, tmp_path).seed_mhz) == [2]


def test_a_design_that_cannot_fit_is_not_placed(tmp_path, monkeypatch):
    monkeypatch.delattr(implement, "PackedDesign")
    tiny = type(PART)(**vars(PART) | {"dsps": 2})
    with pytest.raises(FitError, match="3 DSP48E1"):
        implement.measure(CHAINED, "top", tiny, tmp_path)
