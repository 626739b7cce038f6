"""A placed netlist's nets as nodes of the die, and their routes in the form that nextpnr loads."""

import re

import numpy as np

from eigenlattice.flow.graph import CLOCK_PINS, Node, TimingGraph
from eigenlattice.flow.interconnect import NONE, Interconnect
from eigenlattice.flow.netlist import Bit, Netlist, pins, primitive
from eigenlattice.flow.placement.binding import move_inputs
from eigenlattice.flow.routing.search import Routes
from eigenlattice.flow.sites import INSIDE, RESERVED, pin_wire
from eigenlattice.flow.wires import SWITCH, TILE, pin_node

LUT_INPUT = re.compile(r"A[1-6]")
DEDICATED_PINS = ("CIN", "PCIN", "ACIN", "BCIN")
TYPICAL_PINS = 450
"""Picoseconds out of a slice and into another, before the pins are known."""
BLOCK_RAM_ROWS = 5


class Nets:
    """A load is a pin, or the pins of one LUT position, any of which will do.

    The loads of the nets that nextpnr routes are here too. They get only their last steps, or
    nextpnr would reserve a LUT's one free pin for a net that is already routed.
    """

    def __init__(self, netlist: Netlist, graph: TimingGraph, interconnect: Interconnect) -> None:
        self._netlist, self._interconnect = netlist, interconnect
        self._at = {cell["attributes"]["NEXTPNR_BEL"]: cell for cell in netlist.cells.values()}
        self._drivers = {bit: driver for bit, driver, _ in graph.wires}
        found: dict[Bit, dict[tuple[int, ...], list[Node]]] = {}
        for name, cell in netlist.cells.items():
            for port, _, bit in pins(cell, "input"):
                if port not in CLOCK_PINS and (choice := self._choice((name, port))):
                    found.setdefault(bit, {}).setdefault(choice, []).append((name, port))
        self._bits = list(found)
        sources = [self._source(bit) for bit in found]
        self.sources = np.array(sources, np.int32)
        self.first = np.cumsum([0, *map(len, found.values())], dtype=np.int32)
        self._loads = [(bit, cells) for bit, loads in found.items() for cells in loads.values()]
        choices = [choice for loads in found.values() for choice in loads]
        self.pins = np.array([(*choice, *[NONE] * 6)[:6] for choice in choices], np.int32)
        self.inside = np.array(
            [self._inside(bit, cells[0]) for bit, cells in self._loads], np.int32
        )

        number = {pin: load for load, (_, cells) in enumerate(self._loads) for pin in cells}
        self.load_of = np.array([number.get(pin, NONE) for _, _, pin in graph.wires], np.int32)
        """For each wire of the graph."""
        self._starts = np.repeat(self.sources, np.diff(self.first))
        dedicated = np.array([cells[0][1].startswith(DEDICATED_PINS) for _, cells in self._loads])
        direct = dedicated | (self.inside[:, 0] != NONE) | (self._starts == self.pins[:, 0])
        self.can_detour = ~direct & (self._starts != NONE)
        self.reserved = self._ways_to_resets()

    def _place(self, cell: str) -> list[str]:
        return self._netlist.cells[cell]["attributes"]["NEXTPNR_BEL"].split("/")

    def _source(self, bit: Bit) -> int:
        driver = self._drivers.get(bit)
        return NONE if driver is None else pin_node(self._interconnect, self._netlist, driver)

    def _is_movable(self, pin: Node) -> bool:
        cell = self._netlist.cells[pin[0]]
        picks_half = pin[1] == "A6" and "X_ORIG_PORT_A6" not in cell["attributes"]
        is_logic = primitive(cell).startswith("LUT")
        return is_logic and bool(LUT_INPUT.fullmatch(pin[1])) and not picks_half

    def _choice(self, pin: Node) -> tuple[int, ...]:
        if self._is_movable(pin):
            tile, bel = self._place(pin[0])
            # A6 chooses between the halves of a position that holds two LUTs.
            inputs = "12345" if f"{tile}/{bel[:-4]}5LUT" in self._at else "123456"
            return tuple(self._interconnect.node(tile, bel[:-4] + number) for number in inputs)
        node = pin_node(self._interconnect, self._netlist, pin)
        return () if node == NONE else (node,)

    def _inside(self, bit: Bit, load: Node) -> tuple[int, int]:
        if driver := self._drivers.get(bit):
            (tile, bel), (other, from_bel) = self._place(load[0]), self._place(driver[0])
            if tile == other:
                index = self._interconnect.tiles[tile]
                name = f"{pin_wire(bel, load[1])}/{pin_wire(from_bel, driver[1])}"
                switch = self._interconnect.types[index].switches.get(name)
                if (
                    switch is not None
                    and self._interconnect.graph.switches[switch]["use"] == INSIDE
                ):
                    return index, switch
        return NONE, NONE

    def _ways_to_resets(self) -> list[int]:
        """A 1 reaches a block RAM's reset pins only through this wire of a switch box."""
        interconnect, nodes = self._interconnect, []
        for name in self._netlist.of_type("RAMB18E1"):
            x, y = interconnect.places[self._place(name)[0]]
            boxes = (interconnect.switch_boxes[x, y + row] for row in range(BLOCK_RAM_ROWS))
            nodes += [interconnect.node(box, "BYP_BOUNCE4") for box in boxes]
        return nodes

    def guess_delays(self, by_distance: np.ndarray) -> np.ndarray:
        nodes = self._interconnect.graph.nodes
        starts, ends = nodes[self._starts], nodes[self.pins[:, 0]]
        up = abs(starts["bottom"] - ends["bottom"])
        return self.can_detour * (by_distance[starts["left"], ends["left"], up] + TYPICAL_PINS)

    def name(self, net: int) -> str:
        return self._netlist.net_names()[self._bits[net]]

    def write(self, routes: Routes) -> None:
        """Move each LUT's nets to the pins that they reach, and give each net its route."""
        moves: dict[str, dict[str, str]] = {}
        for (_, cells), chosen in zip(self._loads, routes.chosen.tolist(), strict=True):
            for name, port in filter(self._is_movable, cells):
                moves.setdefault(name, {})[port] = f"A{chosen + 1}"
        for name, ports in moves.items():
            move_inputs(self._netlist.cells[name], ports)

        tiles, switches = self._interconnect.tile_names, self._interconnect.switch_names
        steps = routes.trees[:, [TILE, SWITCH]].tolist()
        entries = {net["bits"][0]: net for net in self._netlist.nets.values()}
        first = routes.first.tolist()
        for net, bit in enumerate(self._bits):
            route = [
                f";{tiles[tile]}/{switches[switch]};{RESERVED}"
                for tile, switch in steps[first[net] : first[net + 1]]
                if switch != NONE
            ]
            if self.sources[net] != NONE:
                name, port = self._drivers[bit]
                tile, bel = self._place(name)
                route.insert(0, f"{tile}/{pin_wire(bel, port)};;{RESERVED}")
            entries[bit].setdefault("attributes", {})["ROUTING"] = ";".join(route)
