"""Block RAM in 16-bit lanes, and the host's way into it: a bus word is two entries of one lane."""

from collections.abc import Sequence
from typing import Any

from amaranth.hdl import Array, Cat, Module, Mux, Signal
from amaranth.lib.memory import Memory

from eigenlattice.boards.memory import LANE_BITS
from eigenlattice.boards.protocol import LANE_ADDRESS_BITS
from eigenlattice.hw.pipeline import delayed, registered


def add_lane(m: Module, number: int, depth: int, init: Sequence[int] = ()) -> Memory:
    lane = Memory(shape=LANE_BITS, depth=depth, init=init, attrs={"ram_style": "block"})
    m.submodules[f"lane_{number}"] = lane
    return lane


def serve_writes(m: Module, bus: Any, lanes: list[Memory]) -> None:
    second = registered(m, bus.request, "second_half", reset=True)
    address = registered(m, Cat(second, bus.address[:LANE_ADDRESS_BITS]), "write_address")
    half = Mux(second, bus.write_data[LANE_BITS:], bus.write_data[:LANE_BITS])
    entry = registered(m, half, "written_entry")
    for number, lane in enumerate(lanes):
        chosen = (bus.request | second) & (bus.address[LANE_ADDRESS_BITS:] == number)
        port = lane.write_port()
        m.d.comb += [port.addr.eq(address), port.data.eq(entry)]
        m.d.comb += port.en.eq(registered(m, chosen, f"write_{number}"))
    m.d.sync += bus.done.eq(second)


def serve_reads(m: Module, bus: Any, lanes: list[Memory]) -> None:
    second = registered(m, bus.request, "second_half", reset=True)
    address = registered(m, Cat(second, bus.address[:LANE_ADDRESS_BITS]), "read_address")
    entries = []
    for number, lane in enumerate(lanes):
        port = lane.read_port()
        m.d.comb += port.addr.eq(address)
        entries.append(registered(m, port.data, f"entry_{number}"))
    chosen_lane = Signal(range(len(lanes)), reset_less=True)
    m.d.sync += chosen_lane.eq(bus.address[LANE_ADDRESS_BITS:])
    chosen = registered(m, Array(entries)[chosen_lane], "chosen_entry")
    m.d.comb += bus.read_data.eq(Cat(registered(m, chosen, "first_half"), chosen))
    # The second half passes the address, the block RAM, its register and the choice of lane.
    m.d.comb += bus.done.eq(delayed(m, second, 4, "reading", reset=True))
