"""Faults of the open tools that would give wrong hardware without an error, and the way round each.

Each function stands alone and has its own test, so it can go when its fault is mended upstream.
"""

import re
from collections.abc import Iterator

from eigenlattice.flow.database import Database
from eigenlattice.flow.errors import ToolError
from eigenlattice.flow.netlist import (
    FLIP_FLOPS,
    IS_RAM,
    LUT_RAMS,
    LUTS,
    RAM_PORTS,
    SHIFT_REGISTER,
    SHIFTS,
    Bit,
    Cell,
    Netlist,
    is_net,
    pins,
    setting,
)
from eigenlattice.flow.sites import POSITIONS, RESERVED
from eigenlattice.golden.errors import InputError

SAFE_PRIMITIVES = {
    *LUTS,
    *FLIP_FLOPS,
    SHIFT_REGISTER,
    *LUT_RAMS,
    *("INV", "CARRY4", "DSP48E1", "RAMB18E1"),
    *("IBUF", "IBUFDS", "OBUF", "BUFG", "PLLE2_ADV", "PLLE2_BASE", "PS7"),
}
"""Among those left out: a RAMB36E1 can lose every ninth bit, and an MMCM never locks."""
WIDEST_BLOCK_RAM_PORT = 18
PLL_MULTIPLIER = 8
SLICE_EXITS = [position + way for position in POSITIONS for way in ("", "MUX")]
DSP_REGISTERS = (
    *("AREG", "ACASCREG", "BREG", "BCASCREG", "CREG", "DREG", "ADREG", "MREG", "PREG"),
    *("ALUMODEREG", "CARRYINREG", "CARRYINSELREG", "INMODEREG", "OPMODEREG"),
)
DSP_TIED_PINS = (*(("INMODE", i) for i in range(5)), ("ALUMODE", 2), ("ALUMODE", 3), ("OPMODE", 6))
KEEP_CONSTANT_LOADS = (
    "dffunmap -srst-only t:$mul %co*:+$mul,$add,$sub[A,B,Y] %co:+[D] t:$sdff* %i"
    + "".join(f" r:SRST_VALUE={bits}'d0 %d" for bits in range(1, 129))
)
"""Yosys moves a register behind a product into the DSP48E1 even if it resets to a constant other
than 0, and loses the constant. This makes such a reset a multiplexer first."""
UNDRIVEN_CHECK = (
    *(
        "design -push-copy",
        "simplemap t:$*dff*",
        "opt_clean -purge",
        "check -assert",
        "design -pop",
    ),
)
"""When Yosys moves a register into a DSP48E1, it can leave the register's other bits with no input.
Its later steps would make them 0, so these commands stop it first."""


class BadRouting(ToolError):
    """What one seed produced cannot be trusted; another seed may do."""


def explain_undriven(yosys_output: str) -> None:
    """Raise a clear error if UNDRIVEN_CHECK was what stopped Yosys."""
    if wire := re.search(r"Wire \S+?\.\\?(.*) is used but has no driver", yosys_output):
        raise ToolError(f"synthesis left a signal without a driver: {wire[1]}")


def check_safe(netlist: Netlist) -> None:
    """Refuse a primitive or a mode that the tools are not known to get right."""
    for cell in netlist.cells.values():
        if cell["type"] not in SAFE_PRIMITIVES:
            raise InputError(f"the open tools cannot be trusted with a {cell['type']}")
        for mode in _unsafe_modes(cell):
            raise InputError(f"the open tools cannot be trusted with a {cell['type']} {mode}")
    if len(clocks := netlist.clocks() - reference_clocks(netlist)) != 1:
        raise InputError(f"a design must have one clock to be timed, and this has {len(clocks)}")


def reference_clocks(netlist: Netlist) -> set[Bit]:
    """A PLL's input through a buffer of its own, for the few registers that restart the PLL."""
    plls = netlist.of_type("PLLE2_ADV", "PLLE2_BASE").values()
    inputs = [pll["connections"].get("CLKIN1") for pll in plls]
    buffers = (cell["connections"] for cell in netlist.of_type("BUFG").values())
    return {buffer["O"][0] for buffer in buffers if buffer["I"] in inputs}


def _unsafe_modes(cell: Cell) -> Iterator[str]:
    connections = cell["connections"]
    if cell["type"] == "DSP48E1":
        # nextpnr writes wrong bits for SIMD and patterns, and takes an absent register as 0.
        if setting(cell, "USE_SIMD", "ONE48") != "ONE48":
            yield "in SIMD mode"
        if setting(cell, "USE_PATTERN_DETECT", "NO_PATDET") != "NO_PATDET":
            yield "that detects patterns"
        yield from (f"without {name}" for name in DSP_REGISTERS if name not in cell["parameters"])
        for bus, index in DSP_TIED_PINS:
            if bus not in connections or is_net(connections[bus][index]):
                yield f"whose {bus}[{index}] is not constant"
    elif cell["type"] == "RAMB18E1":
        # INIT and SRVAL become 0, and the upper half of a 36-bit port is timed against no clock.
        for side, port in RAM_PORTS.items():
            if setting(cell, f"DO{side}_REG") and port.register_clock not in connections:
                yield "whose output register has no clock"
            resets = {*connections.get(port.reset, ()), *connections.get(port.register_reset, ())}
            if setting(cell, f"INIT_{side}") or resets - {"0"}:
                yield "whose output has a reset or an initial value"
            widths = (int(setting(cell, f"{use}_WIDTH_{side}")) for use in ("READ", "WRITE"))
            if max(widths) > WIDEST_BLOCK_RAM_PORT:
                yield f"wider than {WIDEST_BLOCK_RAM_PORT} bits"
    elif cell["type"] in (SHIFT_REGISTER, *LUT_RAMS):
        # nextpnr loses a LUT memory's contents and its clock's inverter, and cannot route Q31.
        if any(setting(cell, name) for name in cell["parameters"]):
            yield "with initial contents or an inverted clock"
        if connections.get("Q31"):
            yield "in a cascade"
    elif cell["type"].startswith("PLLE2"):
        # nextpnr has the loop filter of one multiplier only, and takes an absent phase as 1 degree.
        if setting(cell, "CLKFBOUT_MULT") != PLL_MULTIPLIER:
            yield f"that does not multiply by {PLL_MULTIPLIER}"
        for output in filter(re.compile(r"CLK(FB)?OUT\d?").fullmatch, connections):
            if connections[output] and float(setting(cell, f"{output}_PHASE", 1)):
                yield f"whose {output}_PHASE is not 0"


def add_processor(netlist: Netlist, database: Database) -> None:
    """A Zynq's ARM side can hang unless the fabric holds its inputs low, through a PS7 cell."""
    if database.part.family != "zynq7":
        return
    present = list(netlist.of_type("PS7").values())
    processor = present[0] if present else netlist.add_cell("PS7", {}, {})
    for name, width in processor_inputs(database).items():
        if not processor["connections"].get(name):
            processor["connections"][name] = ["0"] * width
            processor["port_directions"][name] = "input"


def processor_inputs(database: Database) -> dict[str, int]:
    """The width of each port by which the fabric drives a Zynq's processor."""
    return {
        name: port["width"]
        for name, port in database.json("ps7_ports.json").items()
        if port["class"] == "normal" and port["direction"] == "input"
    }


def close_spare_exits(placed: Netlist) -> None:
    """Give the unused outputs of slices to a net that has no loads.

    nextpnr 0.11 follows a routed net's driver out by any other exit that it has, and in a crowded
    switch box goes round two free wires for ever. A slice that feeds a pad or a clock is left open.
    """
    foreign = {
        bit
        for cell in placed.cells.values()
        if not cell["type"].startswith(("SLICE", "CARRY4", "DSP48E1", "RAMB18E1"))
        for _, _, bit in pins(cell, "input")
    }
    slices, left_open = set(), set()
    for cell in placed.cells.values():
        site = cell["attributes"]["NEXTPNR_BEL"].partition(".")[0]
        if cell["type"] in ("SLICE_LUTX", "CARRY4"):
            slices.add(site)
        if any(bit in foreign for _, _, bit in pins(cell, "output")):
            left_open.add(site)
    routes = (net.get("attributes", {}).get("ROUTING", "") for net in placed.nets.values())
    used = {pip.rpartition("/")[0] for route in routes for pip in route.split(";")[1::3]}
    exits = {f"{site}.{name}" for site in slices - left_open for name in SLICE_EXITS}
    loads, names = placed.loads(), placed.net_names()
    outputs = (
        bit
        for cell in placed.of_type("CARRY4", "DSP48E1", "RAMB18E1").values()
        for _, _, bit in pins(cell, "output")
    )
    if idle := next((bit for bit in outputs if bit not in loads), None):
        route = ";".join(f"{wire};;{RESERVED}" for wire in sorted(exits - used))
        placed.nets[names[idle]]["attributes"] = {"ROUTING": route}


def check_router_log(log: str) -> None:
    """nextpnr only warns of a missing route, and still writes its files."""
    if fault := re.search(r"Failed to find a route.*", log):
        raise BadRouting(fault[0])


def audit_luts(routed: Netlist) -> None:
    """nextpnr writes a wrong table for a LUT whose pins the router has merged or moved to A6."""
    for name, cell in routed.cells.items():
        attributes = cell["attributes"]
        # The router may not move the pins of a LUT that stores.
        if cell["type"] == "SLICE_LUTX" and not attributes.keys() & {SHIFTS, IS_RAM}:
            roles = (role for key, role in attributes.items() if key.startswith("X_ORIG_PORT_A"))
            garbled = not all(re.fullmatch(r"I\d( I\d)*", role) for role in roles)
            in_lower_half = attributes["NEXTPNR_BEL"].endswith("5LUT")
            if garbled or (in_lower_half and "X_ORIG_PORT_A6" in attributes):
                raise BadRouting(f"nextpnr would write a wrong table for the LUT {name}")


def fix_dsps(fasm: str, netlist: Netlist, routed: Netlist, database: Database) -> str:
    """Add the DSP48E1 bits that nextpnr leaves out, as Vivado writes them.

    A constant on some mode pins must come from the tile's own tie-off, with the pin's inverter off.
    The cascade bits are active low, and so must be set in all but one configuration.
    """
    tied = "|".join(f"{bus}{index}" for bus, index in DSP_TIED_PINS)
    fixed = re.sub(rf"^(DSP_\w+\.DSP_[01]_({tied})\..*|.*\.Z[AB]REG_2_.*)\n", "", fasm, flags=re.M)
    lines = ["", "# DSP48E1 tie-offs and cascade registers"]
    sites = _sites(routed, database, "DSP48E1")
    for name, dsp in netlist.of_type("DSP48E1").items():
        tile, number = sites[name]
        half = f"DSP_{number}"
        for bus, index in DSP_TIED_PINS:
            level = "VCC" if dsp["connections"][bus][index] == "1" else "GND"
            lines.append(f"{tile}.DSP48.{half}.ZIS_{bus}_INVERTED[{index}]")
            lines.append(f"{tile}.{half}_{bus}{index}.DSP_{level}_{tile[4]}")
        for side in "AB":
            if (setting(dsp, f"{side}REG"), setting(dsp, f"{side}CASCREG")) != (2, 1):
                lines.append(f"{tile}.DSP48.{half}.Z{side}REG_2_{side}CASCREG_1")
    return fixed + "\n".join(lines) + "\n"


def fix_block_rams(fasm: str, netlist: Netlist, routed: Netlist, database: Database) -> str:
    """nextpnr leaves the clock of an output register inverted. Vivado does not."""
    sites = _sites(routed, database, "RAMB18E1")
    return fasm + "".join(
        "{}.RAMB18_Y{}.ZINV_{}\n".format(*sites[name], port.register_clock)
        for name, ram in netlist.of_type("RAMB18E1").items()
        for side, port in RAM_PORTS.items()
        if setting(ram, f"DO{side}_REG")
    )


def _sites(routed: Netlist, database: Database, kind: str) -> dict[str, tuple[str, str]]:
    """The tile of each such cell, and which of that tile's two it is."""
    tile_at = {f"X{t['grid_x']}Y{t['grid_y']}": name for name, t in database.tiles.items()}
    sites = {}
    for name, cell in routed.of_type(kind).items():
        place, site = cell["attributes"]["NEXTPNR_BEL"].split("/")
        sites[name] = tile_at[place], site.split(".")[0][-1]
    return sites
