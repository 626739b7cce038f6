"""Copies of flip-flops that feed too many loads to reach them all in one clock."""

from eigenlattice.flow.netlist import FLIP_FLOPS, Netlist, pins

LOADS_PER_COPY = 24
CONTROL_LOAD = 0.25
"""An enable or a reset reaches four flip-flops through one pin of their slice."""
CONTROL_PORTS = ("CE", "R", "S")
COPY_OF = "COPY_OF"
"""The attribute that a flip-flop and its copies share. The placer deals their loads afresh."""


def clone_busy_flip_flops(netlist: Netlist) -> None:
    loads, names = netlist.loads(), netlist.net_names()
    for name, original in netlist.of_type(*FLIP_FLOPS).items():
        (output,) = original["connections"]["Q"]
        fed = loads[output]
        weight = sum(
            CONTROL_LOAD if cell["type"] in FLIP_FLOPS and port in CONTROL_PORTS else 1
            for cell, port, _ in fed
        )
        shares = round(weight / LOADS_PER_COPY)
        if shares < 2:
            continue
        original["attributes"][COPY_OF] = name
        inputs = {port: bit for port, _, bit in pins(original, "input")}
        for share in range(1, shares):
            net = netlist.add_net(names[output])
            copy = netlist.add_cell(original["type"], inputs, {"Q": net}, **original["parameters"])
            copy["attributes"][COPY_OF] = name
            start, end = (len(fed) * edge // shares for edge in (share, share + 1))
            for cell, port, index in fed[start:end]:
                cell["connections"][port][index] = net
