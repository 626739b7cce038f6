"""Delays in picoseconds: those in nextpnr's SDF, and those of primitives that it leaves out."""

import re
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from eigenlattice.flow.database import Database
from eigenlattice.flow.netlist import Cell, Netlist, setting

Node = tuple[str, str]
"""A cell and one of its pins."""

BLOCK_RAM_MHZ = 388.2
DSP_MHZ = 464.25
DSP_WITHOUT_ADREG_MHZ = 303.3
DSP_WITHOUT_MREG_MHZ = 257.47
DSP_WITHOUT_EITHER_MHZ = 190.69

BLOCK_RAM_OUTPUT = 2454
BLOCK_RAM_SETUP = {"ADDR": 566, "DI": 737, "EN": 443, "WE": 532}

DSP_DEFAULTS: dict[str, int | str] = {
    "A_INPUT": "DIRECT",
    "B_INPUT": "DIRECT",
    "USE_DPORT": "FALSE",
    "USE_MULT": "MULTIPLY",
    "USE_PATTERN_DETECT": "NO_PATDET",
}
DSP_CONDITION = re.compile(rf"([A-Z]+REG|{'|'.join(DSP_DEFAULTS)})_(NO_PATDET|[A-Z0-9]+)")

# Both SDF files give the slow corner's maximum last.
SLOWEST = r".*:(-?[\d.]+)\)"
CELL = re.compile(r'\(CELLTYPE "(.*)"\)\s*\(INSTANCE (.*)\)')
WIRE = re.compile(rf"\(INTERCONNECT (\S+)/(\S+) (\S+)/(\S+) {SLOWEST}")
ARC = re.compile(rf"\(IOPATH (\S+) (\S+) {SLOWEST}")
SETUP_HOLD = re.compile(r"\(SETUPHOLD \(posedge (\S+)\) \(posedge (\S+)\) \(\S+:(-?\d+)\)")
DSP_SETUP = re.compile(rf"\(SETUP (\w+) \(posedge CLK\) {SLOWEST}")


@dataclass
class Delays:
    wires: list[tuple[Node, Node, float]] = field(default_factory=list)
    arcs: list[tuple[Node, Node, float]] = field(default_factory=list)
    """From an input of a cell, or its clock, to an output."""
    setups: list[tuple[Node, Node, float]] = field(default_factory=list)
    """An input, the clock that samples it, and how early it must settle."""
    limits: dict[str, float] = field(default_factory=dict)
    """The shortest clock period of the paths inside a cell."""


def read_delays(sdf: Path, netlist: Netlist, database: Database) -> Delays:
    """Every delay of a netlist that nextpnr wrote together with this SDF file."""
    delays = Delays()
    for _, cell, body in _cells(sdf.read_text().replace("\\", "")):
        delays.wires += [((a, b), (c, d), float(time)) for a, b, c, d, time in WIRE.findall(body)]
        delays.arcs += [((cell, a), (cell, b), float(time)) for a, b, time in ARC.findall(body)]
        checks = SETUP_HOLD.findall(body)
        delays.setups += [((cell, a), (cell, b), float(time)) for a, b, time in checks]
    for name, dsp in netlist.of_type("DSP48E1").items():
        _add_dsp(delays, name, dsp, database.folder / "timings/DSP_R.sdf")
    for name, ram in netlist.of_type("RAMB18E1").items():
        _add_block_ram(delays, name, ram)
    return delays


def _cells(sdf: str) -> list[tuple[str, str, str]]:
    """The type, name and text of each cell."""
    pieces = CELL.split(sdf)
    return list(zip(pieces[1::3], pieces[2::3], pieces[3::3], strict=True))


@cache
def _dsp_variants(sdf: Path) -> list[tuple[dict[str, str], str]]:
    """The database's entries, each with the register settings under which it applies."""
    # Two names give DREG twice, and mean the first.
    return [
        (dict(reversed(DSP_CONDITION.findall(kind.removeprefix("DSP48E1")))), body)
        for kind, _, body in _cells(sdf.read_text())
    ]


def _add_dsp(delays: Delays, name: str, dsp: Cell, sdf: Path) -> None:
    """The database times whole buses, so the pins of a bus meet in one node, named `BUS[]`."""

    def node(bus: str) -> Node:
        return name, bus if bus == "CLK" else f"{bus}[]"

    for pin, bits in dsp["connections"].items():
        if bits and pin != "CLK":
            bus = node(pin if re.fullmatch(r"CE[AB]\d", pin) else pin.rstrip("0123456789"))
            is_input = dsp["port_directions"][pin] == "input"
            delays.arcs.append(((name, pin), bus, 0) if is_input else (bus, (name, pin), 0))
    settings = DSP_DEFAULTS | {key: setting(dsp, key) for key in dsp["parameters"]}
    for conditions, body in _dsp_variants(sdf):
        if all(str(settings.get(key, 0)) == value for key, value in conditions.items()):
            delays.arcs += [(node(a), node(b), 1e3 * float(ns)) for a, b, ns in ARC.findall(body)]
            checks = DSP_SETUP.findall(body)
            delays.setups += [(node(bus), node("CLK"), 1e3 * float(ns)) for bus, ns in checks]
    delays.limits[name] = 1e6 / _dsp_limit(dsp)


def _dsp_limit(dsp: Cell) -> float:
    lacks_mreg = not setting(dsp, "MREG")
    lacks_adreg = setting(dsp, "USE_DPORT") == "TRUE" and not setting(dsp, "ADREG")
    if lacks_mreg:
        return DSP_WITHOUT_EITHER_MHZ if lacks_adreg else DSP_WITHOUT_MREG_MHZ
    return DSP_WITHOUT_ADREG_MHZ if lacks_adreg else DSP_MHZ


def _add_block_ram(delays: Delays, name: str, ram: Cell) -> None:
    """nextpnr times a block RAM only after it has placed it, and our placer needs it before."""
    for pin in ram["connections"]:
        if match := re.match(r"(ADDR|D[IO]|EN|WE)P?([AB])", pin):
            clock = name, "CLKARDCLK" if match[2] == "A" else "CLKBWRCLK"
            if match[1] == "DO":
                delays.arcs.append((clock, (name, pin), BLOCK_RAM_OUTPUT))
            else:
                delays.setups.append(((name, pin), clock, BLOCK_RAM_SETUP[match[1]]))
    delays.limits[name] = 1e6 / BLOCK_RAM_MHZ
