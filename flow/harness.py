"""Surrounds a core's netlist with registers, so that it can be placed and timed without pins.

The registers are added after synthesis, and nextpnr removes nothing, so they need no source or
load: the core stays whole, and none of them can move into a DSP48E1.
"""

from eigenlattice.flow.constraints import Pin
from eigenlattice.flow.database import Database
from eigenlattice.flow.fanout import clone_busy_flip_flops
from eigenlattice.flow.netlist import Bit, Netlist, is_net

CLOCK = "clock_pin"


def register_ports(netlist: Netlist, database: Database) -> dict[str, Pin]:
    """Replace the ports with flip-flops, and return the pin of the one that is left, the clock."""
    loads, names = netlist.loads(), netlist.net_names()
    (clock,) = netlist.clocks()

    def register(source: Bit, output: Bit) -> None:
        inputs = {"C": clock, "CE": "1", "R": "0", "D": source}
        netlist.add_cell("FDRE", inputs, {"Q": output}, INIT="0")

    for port in netlist.ports.values():
        for bit in filter(is_net, dict.fromkeys(port["bits"])):
            if port["direction"] == "output":
                register(bit, netlist.add_net(f"{names[bit]}$port"))
            elif bit != clock and bit in loads:
                register(bit, bit)
                for inverter in (cell for cell, _, _ in loads[bit] if cell["type"] == "INV"):
                    # As if retimed: the inverse gets a register, which can have copies.
                    (inverse,) = inverter["connections"]["O"]
                    inverter["connections"]["O"] = [netlist.add_net(f"{names[bit]}$inverse")]
                    register(inverter["connections"]["O"][0], inverse)
    clone_busy_flip_flops(netlist)

    pad, buffered = netlist.add_net(CLOCK), netlist.add_net(f"{CLOCK}$buffered")
    netlist.add_cell("IBUF", {"I": pad}, {"O": buffered})
    netlist.add_cell("BUFG", {"I": buffered}, {"O": clock})
    netlist.ports.clear()
    netlist.ports[CLOCK] = {"direction": "input", "bits": [pad]}
    clock_pins = (row["pin"] for row in database.pins if "P_T1_MRCC" in row["pin_function"])
    return {CLOCK: Pin(next(clock_pins))}
