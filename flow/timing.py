"""The clock rate of a routed design, and its slowest paths in the designer's own names."""

import re
from dataclasses import dataclass
from itertools import groupby

import numpy as np

from eigenlattice.flow.delays import Delays, Node
from eigenlattice.flow.graph import Times, TimingGraph
from eigenlattice.flow.netlist import FLIP_FLOPS, Netlist, pins, primitive
from eigenlattice.golden.errors import InputError

PATHS_KEPT = 8


@dataclass(frozen=True)
class TimedPath:
    start: str
    through: tuple[str, ...]
    end: str
    period_ns: float
    wires_ns: float

    @property
    def mhz(self) -> float:
        return 1e3 / self.period_ns

    def __str__(self) -> str:
        steps = [(step, len(list(run))) for step, run in groupby(self.through)]
        through = [step if times == 1 else f"{times} x {step}" for step, times in steps]
        route = " -> ".join([self.start, *through, self.end])
        return f"{self.period_ns:.2f} ns ({self.wires_ns:.2f} in wires): {route}"


def slowest_paths(delays: Delays, netlist: Netlist) -> list[TimedPath]:
    """The slowest path into each of the few worst signals, worst first.

    Clock skew counts where it hurts, but not where it helps.
    """
    graph, names = TimingGraph(delays), _Names(netlist)
    clocks = (graph.ideal_clock, graph.routed_clock)
    arrivals = [graph.arrivals(clock) for clock in clocks]
    periods = np.array(list(map(graph.periods, arrivals, clocks)))
    paths: dict[str, TimedPath] = {}
    for check in np.argsort(-periods.max(axis=0)):
        worse = periods[:, check].argmax()
        if len(paths) == PATHS_KEPT or periods[worse, check] == -np.inf:
            break
        end = names.of_pin(graph.nodes[graph.ends[check]])
        if (signal := re.sub(r"\d+", "", end)) not in paths:
            cells, wires = _trace(graph, arrivals[worse], graph.ends[check])
            start, through = names.of_pin(cells[0]), tuple(map(names.of_step, cells[1:]))
            period = float(periods[worse, check])
            paths[signal] = TimedPath(start, through, end, period / 1e3, wires / 1e3)
    found = list(paths.values())
    if delays.limits:
        cell = max(delays.limits, key=delays.limits.__getitem__)
        name = names.of_cell(cell)
        found.append(TimedPath(name, (), "its own limit", delays.limits[cell] / 1e3, 0))
    if not found:
        raise InputError("the design has no path from one register to another")
    return sorted(found, key=lambda path: -path.period_ns)[:PATHS_KEPT]


def _trace(graph: TimingGraph, arrivals: Times, node: int) -> tuple[list[Node], float]:
    """The output pins on the slowest path to a node, in order, and the time spent in wires."""
    outputs, wires = [], 0.0
    while len(edges := np.flatnonzero(graph.sinks == node)):
        edge = edges[np.argmax(arrivals[graph.sources[edges]] + graph.times[edges])]
        node = graph.sources[edge]
        if graph.is_wire[edge]:
            outputs.append(graph.nodes[node])
            wires += graph.times[edge]
    return outputs[::-1], float(wires)


class _Names:
    """Synthesis keeps the names of signals but not of cells, so a cell is named by its signals."""

    def __init__(self, netlist: Netlist) -> None:
        self.cells = netlist.cells
        self.signals = {bit: name.split("$")[0] for bit, name in netlist.net_names().items()}

    def of_cell(self, name: str) -> str:
        cell = self.cells[name]
        data = [pin for pin in pins(cell, "input") if re.fullmatch(r"(A|B|D|DI.*)\d*", pin[0])]
        signals = (self.signals[int(bit)] for _, _, bit in [*pins(cell, "output"), *data])
        signal = next(filter(None, signals), name)
        if primitive(cell) in FLIP_FLOPS:
            return signal
        return f"{primitive(cell)} at {signal.split('[')[0]}"

    def of_pin(self, node: Node) -> str:
        name, pin = node
        return self.of_cell(name) + ("" if pin in ("D", "Q") else f" ({pin.removesuffix('[]')})")

    def of_step(self, node: Node) -> str:
        kind = primitive(self.cells[node[0]])
        return self.of_cell(node[0]) if kind == "DSP48E1" else re.sub(r"LUT\d", "LUT", kind)
