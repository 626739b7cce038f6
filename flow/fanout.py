"""Copies of cells whose loads would otherwise be slow to reach."""

import math

from eigenlattice.flow.netlist import FLIP_FLOPS, Cell, Netlist, is_net, pins

LOADS_PER_COPY = 28
SHARED_LOAD = 0.5
"""The flip-flops of a slice share its pins for enable and reset, and a DSP48E1's pins lie close."""
BLOCK_RAM_LOAD = 5
"""Block RAMs lie far apart."""
DSP_LOAD = 7
"""So do DSP48E1s. Each counts once, whatever the number of its pins."""
COPY_LOAD = 4
"""So do the copies of a flip-flop, which makes a pipeline that ends in many loads into a tree."""
COMPACT_DESIGN = {"DSP48E1": 90, "RAMB18E1": 110}
MOST_SPREAD = 2.5
"""With more of either, all loads lie farther apart, and count for more: up to so many times."""
CONTROL_PORTS = ("CE", "R", "S")
COPY_OF = "COPY_OF"
"""The attribute that a flip-flop and its copies share. The placer deals their loads afresh."""


def count_copies(netlist: Netlist) -> dict[str, int]:
    """How many each flip-flop must become. A flip-flop comes after those that it feeds."""
    loads, counts = netlist.loads(), netlist.counts()
    flip_flops = netlist.of_type(*FLIP_FLOPS)
    names = {id(cell): name for name, cell in flip_flops.items()}
    sums = {
        bit for cell in netlist.of_type("CARRY4").values() for _, _, bit in pins(cell, "output")
    }
    spread = max(1, *(counts.get(kind, 0) / most for kind, most in COMPACT_DESIGN.items()))
    room = LOADS_PER_COPY / min(spread, MOST_SPREAD)
    copies: dict[str, int] = {}
    unclocked = netlist.unclocked_bits()

    def weight(cell: Cell, port: str) -> float:
        fellows = copies.get(names.get(id(cell), ""), 1)
        return fellows * COPY_LOAD if fellows > 1 else _load(cell, port)

    for name in _loads_first(flip_flops):
        wires = flip_flops[name]["connections"]
        fed = loads[wires["Q"][0]]
        dsps = {id(cell) for cell, _, _ in fed if cell["type"] == "DSP48E1"}
        load = sum(weight(cell, port) for cell, port, _ in fed)
        if not is_net(wires["D"][0]):
            # Synthesis makes one flip-flop of all that hold the same constant.
            copies[name] = math.ceil(len(fed) / 2)
        elif wires["D"][0] in sums:
            # A sum has no time left to reach a copy.
            copies[name] = math.ceil(load / LOADS_PER_COPY)
        else:
            copies[name] = math.ceil((load + DSP_LOAD * len(dsps)) / room)
        if COPY_OF in flip_flops[name]["attributes"] or wires["D"][0] in unclocked:
            copies[name] = 1
    return copies


def _loads_first(flip_flops: dict[str, Cell]) -> list[str]:
    """Each comes before the one that its data is from, unless they form a ring."""
    drivers = {cell["connections"]["Q"][0]: name for name, cell in flip_flops.items()}
    order: dict[str, None] = {}
    for name in flip_flops:
        line: dict[str, None] = {}
        while name and name not in order and name not in line:
            line[name] = None
            name = drivers.get(flip_flops[name]["connections"]["D"][0], "")
        order |= dict.fromkeys(reversed(line))
    return [*reversed(order)]


def clone_busy_flip_flops(netlist: Netlist) -> None:
    """One flip-flop cannot be near hundreds of loads."""
    loads, names = netlist.loads(), netlist.net_names()
    for name, copies in count_copies(netlist).items():
        original = netlist.cells[name]
        (output,) = original["connections"]["Q"]
        fed = loads[output][:]
        if (copies := min(copies, len(fed))) < 2:
            continue
        original["attributes"][COPY_OF] = name
        inputs = {port: bit for port, _, bit in pins(original, "input")}
        for share in range(1, copies):
            net = netlist.add_net(names[output])
            copy = netlist.add_cell(original["type"], inputs, {"Q": net}, **original["parameters"])
            copy["attributes"][COPY_OF] = name
            for port, bit in inputs.items():
                loads[bit].append((copy, port, 0))
            start, end = (len(fed) * edge // copies for edge in (share, share + 1))
            for cell, port, index in fed[start:end]:
                cell["connections"][port][index] = net


def _load(cell: Cell, port: str) -> float:
    if cell["type"] == "RAMB18E1":
        return BLOCK_RAM_LOAD
    is_control = cell["type"] in FLIP_FLOPS and port in CONTROL_PORTS
    return SHARED_LOAD if is_control or cell["type"] == "DSP48E1" else 1


def clone_carry_luts(netlist: Netlist) -> None:
    """A LUT can sit in a carry chain's slice only if it feeds nothing else."""
    loads, names = netlist.loads(), netlist.net_names()
    for lut in netlist.of_type("INV", "LUT1", "LUT2", "LUT3", "LUT4").values():
        (output,) = lut["connections"]["O"]
        carries = [load for load in loads[output] if load[0]["type"] == "CARRY4" and load[1] == "S"]
        inputs = {port: bit for port, _, bit in pins(lut, "input")}
        keeps_original = len(carries) == len(loads[output])
        for carry, port, index in carries[keeps_original:]:
            net = carry["connections"][port][index] = netlist.add_net(names[output])
            netlist.add_cell(lut["type"], inputs, {"O": net}, **lut["parameters"])
