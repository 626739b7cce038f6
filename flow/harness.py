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

    def feed(bit: Bit) -> None:
        """Many loads get copies of their register, so those need one before them."""
        source = netlist.add_net(f"{names[bit]}$port") if len(loads[bit]) > 1 else bit
        register(source, source)
        if source != bit:
            register(source, bit)

    inverters = {cell["connections"]["I"][0]: name for name, cell in netlist.of_type("INV").items()}
    for port in netlist.ports.values():
        for bit in filter(is_net, dict.fromkeys(port["bits"])):
            if port["direction"] == "output":
                register(bit, netlist.add_net(f"{names[bit]}$port"))
            elif bit != clock and bit in loads:
                feed(bit)
                if bit in inverters:
                    # As in a whole design, where the inverse of a reset gets a register too.
                    feed(netlist.cells.pop(inverters[bit])["connections"]["O"][0])
    clone_busy_flip_flops(netlist)

    pad, buffered = netlist.add_net(CLOCK), netlist.add_net(f"{CLOCK}$buffered")
    netlist.add_cell("IBUF", {"I": pad}, {"O": buffered})
    netlist.add_cell("BUFG", {"I": buffered}, {"O": clock})
    netlist.ports.clear()
    netlist.ports[CLOCK] = {"direction": "input", "bits": [pad]}
    clock_pins = (row["pin"] for row in database.pins if "P_T1_MRCC" in row["pin_function"])
    return {CLOCK: Pin(next(clock_pins))}
