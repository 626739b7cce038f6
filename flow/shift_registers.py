"""Folds delay lines of flip-flops into shift-register LUTs.

Only flip-flops that have no reset and start at 0 are folded, so the netlist does the same in every
clock, through a reset too.
"""

from collections.abc import Iterator

from eigenlattice.flow.fanout import count_copies
from eigenlattice.flow.netlist import SHIFT_REGISTER, Bit, Cell, Netlist, connect, is_net, setting

FEWEST_FOLDED = 2
"""A LUT is worth two flip-flops."""
MOST_STAGES = 32
MOST_COPIES = 2
"""A LUT's output is too slow to reach more copies of the flip-flop behind it."""


def fold_delay_lines(netlist: Netlist) -> None:
    for line in list(_lines(netlist)):
        # A LUT's output is slow, so each has a flip-flop behind it.
        for start in range(0, len(line), MOST_STAGES + 1):
            *folded, _ = line[start : start + MOST_STAGES + 1]
            if len(folded) >= FEWEST_FOLDED:
                _fold(netlist, folded)


def plain_flip_flops(netlist: Netlist) -> dict[str, Cell]:
    """Those that start at 0 and are never reset, as the registers inside other primitives are."""
    return {
        name: cell
        for name, cell in netlist.of_type("FDRE").items()
        if cell["connections"]["R"] == ["0"] and not setting(cell, "INIT")
    }


def _lines(netlist: Netlist) -> Iterator[list[str]]:
    """Runs of flip-flops with one enable, in which each but the last feeds only the next."""
    kept, loads = netlist.kept_bits(), netlist.loads()
    ported = {bit for port in netlist.ports.values() for bit in port["bits"]}
    wires = {name: cell["connections"] for name, cell in plain_flip_flops(netlist).items()}
    drivers: dict[Bit, str] = {pins["Q"][0]: name for name, pins in wires.items()}
    following, copies = {}, count_copies(netlist)
    for name, pins in wires.items():
        (data,) = pins["D"]
        if data in drivers and len(loads[data]) == 1 and data not in kept and data not in ported:
            before = wires[drivers[data]]
            alike = (before["C"], before["CE"]) == (pins["C"], pins["CE"])
            if alike and copies[name] <= MOST_COPIES:
                following[drivers[data]] = name
    registered = {cell["connections"]["Q"][0] for cell in netlist.of_type("FDRE", "FDSE").values()}
    for dsp in netlist.of_type("DSP48E1").values():
        registered.update(dsp["connections"].get("P", ()) if setting(dsp, "PREG") else ())
    followers = set(following.values())
    for first in (name for name in following if name not in followers):
        line = [first]
        while line[-1] in following:
            line.append(following[line[-1]])
        # A flip-flop beside the logic that feeds it costs that logic no wire.
        (data,) = wires[first]["D"]
        yield line if data in registered or not is_net(data) else line[1:]


def _fold(netlist: Netlist, names: list[str]) -> None:
    """An SRL16E is no smaller, and would take the input of the flip-flop beside it."""
    first, *_, last = (netlist.cells.pop(name)["connections"] for name in names)
    inputs = {"CLK": first["C"][0], "CE": first["CE"][0], "D": first["D"][0]}
    register = netlist.add_cell(SHIFT_REGISTER, inputs, {"Q": last["Q"][0]})
    connect(register, "A", f"{len(names) - 1:05b}"[::-1])
