"""The wires between blocks, and how much each matters to the clock rate."""

from copy import copy
from functools import cache
from itertools import chain
from typing import Self

import numpy as np

from eigenlattice.flow.graph import Node, TimingGraph
from eigenlattice.flow.netlist import primitive
from eigenlattice.flow.placement import moves
from eigenlattice.flow.placement.blocks import WHOLE_SITE, Packing
from eigenlattice.flow.placement.districts import deal
from eigenlattice.flow.placement.fabric import SLICE, Fabric
from eigenlattice.flow.placement.moves import SINK, SINK_ROW, SOURCE, Y

CASCADE_PINS = ("PCIN", "ACIN", "BCIN")
CONTROL_PINS = ("CE", "SR", "WE")
CHAIN_DELAY = 60.0
"""Picoseconds along a carry chain or a DSP cascade."""
INSIDE_SLICE = {"D": 130.0, "S": 0.0, "DI": 50.0}
"""Picoseconds to these pins from a cell of the same block."""
BRANCHING = 50.0
"""Picoseconds that a link loses each time its net's loads double."""
URGENCY = 200.0
"""The weight of a link on the slowest path. One that only wants to be short weighs 1."""
MEMORY = 0.85
"""A link that was late stays heavy for a while, or it would soon be late again."""


class Links:
    def __init__(self, packing: Packing, graph: TimingGraph, fabric: Fabric) -> None:
        self._graph, self._wire_delays = graph, fabric.wire_delays
        self._blocks = len(packing.blocks)
        self._sources, self._times = graph.sources.copy(), graph.slow.copy()
        edges: list[int] = []
        rows, pin_delays, pin_delay = [], [], cache(fabric.pin_delay)
        into_luts, luts = [], {name: number for number, name in enumerate(packing.cells)}
        for edge in np.flatnonzero(graph.is_wire).tolist():
            source, output = graph.nodes[graph.sources[edge]]
            sink, pin = graph.nodes[graph.sinks[edge]]
            if source not in packing.block_of or sink not in packing.block_of:
                continue
            a, b = packing.block_of[source], packing.block_of[sink]
            if _bus(pin) in CASCADE_PINS:
                self._times[edge] = CHAIN_DELAY
            elif a == b and _bus(pin) in INSIDE_SLICE:
                self._times[edge] = INSIDE_SLICE[_bus(pin)]
            else:
                start, end = packing.blocks[a], packing.blocks[b]
                starts, ends = (
                    fabric.pin_rows(start.site_kind, output),
                    fabric.pin_rows(end.site_kind, pin),
                )
                rows.append((a, b, *starts, *ends))
                if primitive(packing.cells[sink]).startswith("LUT"):
                    # A6 chooses between the two halves of a carry chain's LUT.
                    into_luts.append((len(edges), luts[sink], end.shape == WHOLE_SITE))
                    pin = "A6"
                edges.append(edge)
                pin_delays.append(
                    pin_delay(start.site_kind, start.bels[source], output)
                    + pin_delay(end.site_kind, end.bels[sink], pin)
                )
                if pin == "CIN":
                    # It is a link only so that the chain keeps to one clock region.
                    pin_delays[-1] = CHAIN_DELAY - self._wire_delays[..., 1].min()
        self._edges = np.array(edges, np.int32)
        self._rows = np.array(rows, np.int32).reshape(-1, SINK_ROW + 2)
        self._pin_delays = np.array(pin_delays)
        self._into_luts = np.array(into_luts, int).reshape(-1, 3).T
        lut_pins = [pin_delay(SLICE, "6LUT", f"A{number}") for number in (6, 5, 4, 3, 2, 1, 1)]
        self._lut_pins = np.subtract(lut_pins, lut_pins[0])
        self._slow_pins = np.zeros(len(rows))
        self._urgency = np.zeros(len(rows))
        self._find_families(packing)

    def _find_families(self, packing: Packing) -> None:
        """The copies of flip-flops, and the links that they feed, family by family."""
        members: dict[str, list[tuple[int, int]]] = {}
        for node, (cell, pin) in enumerate(self._graph.nodes):
            if pin == "Q":
                members.setdefault(packing.family(cell), []).append((node, packing.block_of[cell]))
        families = [family for family in members.values() if len(family) > 1]
        sizes = [*map(len, families)]
        self._first_copy = np.cumsum([0, *sizes])
        copies = np.array([*chain(*families)], np.int32).reshape(-1, 2)
        self._copy_nodes, self._copy_blocks = copies.T
        family_of = np.full(len(self._graph.nodes), len(families))
        family_of[self._copy_nodes] = np.repeat(np.arange(len(families)), sizes)
        feeding = family_of[self._sources[self._edges]]
        order = np.argsort(feeding, kind="stable")
        self._first_load = np.searchsorted(feeding[order], np.arange(len(families) + 1))
        self._fed = order[: self._first_load[-1]]
        loads = self._graph.sinks[self._edges[self._fed]]
        self._is_control = np.array([self._graph.nodes[n][1] in CONTROL_PINS for n in loads], bool)

    def fresh(self) -> Self:
        """A copy for one seed to change."""
        links = copy(self)
        links._sources, links._times = self._sources.copy(), self._times.copy()
        links._rows, links._urgency = self._rows.copy(), self._urgency.copy()
        return links

    def choose_copies(self, places: np.ndarray, controls_only: bool = False) -> None:
        """Divide a flip-flop's loads into districts, and give each to a copy near it.

        The cells of a slice must share one copy of an enable or a reset, wherever they have moved.
        """
        loads = places[self._rows[self._fed, SINK]]
        loads[:, Y] += self._rows[self._fed, SINK_ROW + loads[:, moves.HALF]]
        chosen = deal(loads, self._first_load, places[self._copy_blocks], self._first_copy)
        dealt = self._is_control if controls_only else slice(None)
        fed, chosen = self._fed[dealt], chosen[dealt]
        self._rows[fed, SOURCE] = self._copy_blocks[chosen]
        self._sources[self._edges[fed]] = self._copy_nodes[chosen]

    def drivers(self) -> dict[Node, str]:
        """The copy that feeds each load of a copied flip-flop."""
        nodes, sinks = self._graph.nodes, self._graph.sinks
        edges = self._edges[self._fed]
        return {nodes[sinks[edge]]: nodes[self._sources[edge]][0] for edge in edges}

    def weigh(self, places: np.ndarray, sharpness: float) -> tuple[moves.Wiring, float]:
        """Time a placement; return the weighted links and the slowest path through any of them.

        The higher the sharpness, the more the weight goes to the very slowest paths.
        """
        wires = np.empty(len(self._rows), np.float32)
        moves.measure_links(self._rows, places, self._wire_delays, wires)
        sources = self._sources[self._edges]
        fan_out = np.bincount(sources)[sources]
        delays = wires + self._pin_delays + BRANCHING * np.log2(fan_out)
        self._times[self._edges] = delays + self._slow_pins
        paths = self._graph.periods(self._times, self._sources)[self._edges].clip(0)
        period = paths.max(initial=1.0)
        self._choose_pins(paths - self._slow_pins)
        lateness = (paths / max(period, self._graph.limit)) ** sharpness
        self._urgency += (1 - MEMORY) * (lateness - self._urgency)
        # The links of one net share much of their wire.
        urgencies = (URGENCY * self._urgency * fan_out**-0.25).astype(np.float32)
        weights = urgencies + (fan_out**-0.5).astype(np.float32)

        apart = np.flatnonzero(self._rows[:, SOURCE] != self._rows[:, SINK]).astype(np.int32)
        ends = self._rows[apart, :2].ravel()
        first = np.r_[0, np.bincount(ends, minlength=self._blocks).cumsum()].astype(np.int32)
        touching = apart[np.argsort(ends, kind="stable") // 2]
        costs = weights, urgencies, wires, period / sharpness
        return moves.Wiring(self._rows, *costs, first, touching, self._wire_delays), period

    def _choose_pins(self, paths: np.ndarray) -> None:
        """As the router will, give the later signals of each LUT its faster pins."""
        links, luts, skips = self._into_luts
        order = np.argsort(luts * 1e6 - paths[links])
        ranks = np.arange(len(order)) - np.searchsorted(luts[order], luts[order])
        self._slow_pins = np.zeros(len(paths))
        self._slow_pins[links[order]] = self._lut_pins[ranks + skips[order]]


def _bus(pin: str) -> str:
    return pin.rstrip("0123456789")
