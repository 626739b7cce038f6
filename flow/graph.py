"""Delays as a graph in arrays, quick enough to time a design at every step of placing it."""

from collections import defaultdict
from itertools import count

import numpy as np
from numba import njit
from numpy.typing import NDArray

from eigenlattice.flow.delays import Delays, Node
from eigenlattice.golden.errors import InputError

Indices = NDArray[np.int32]
Times = NDArray[np.float64]

CLOCK_PINS = ("CK", "CLK", "CLKARDCLK", "CLKBWRCLK")
DEEPEST_PATH = 5000


class TimingGraph:
    """Paths start at clock pins. An edge comes after all the edges that lead to its source."""

    def __init__(self, delays: Delays) -> None:
        number: dict[Node, int] = defaultdict(count().__next__)
        clock_wires = [(b, time) for _, b, time in delays.wires if b[1] in CLOCK_PINS]
        wires = [
            (a, b, time)
            for a, b, time in delays.wires
            if b[1] not in CLOCK_PINS and not a[0].startswith("$PACKER_")
        ]

        def columns(rows: list[tuple[Node, Node, float]]) -> tuple[Indices, Indices, Times]:
            return (
                np.array([number[row[0]] for row in rows], np.int32),
                np.array([number[row[1]] for row in rows], np.int32),
                np.array([row[2] for row in rows], np.float64),
            )

        sources, sinks, times = columns(wires + delays.arcs)
        self.ends, self.end_clocks, self.setups = columns(delays.setups)
        self.nodes = list(number)
        self.limit = max(delays.limits.values(), default=0.0)

        self.ideal_clock = np.array([0 if pin in CLOCK_PINS else -np.inf for _, pin in self.nodes])
        self.routed_clock = self.ideal_clock.copy()
        for node, time in clock_wires:
            if node in number:
                self.routed_clock[number[node]] = time

        depths = _depths(sources, sinks, len(self.nodes))
        if depths.max(initial=0) >= DEEPEST_PATH:
            raise InputError("the design has a combinational loop, so it cannot be timed")
        order = np.argsort(depths[sinks], kind="stable")
        self.sources, self.sinks, self.times = sources[order], sinks[order], times[order]
        self.is_wire = order < len(wires)

    def arrivals(self, clock: Times) -> Times:
        """When each node settles, given when each clock pin rises; -inf where nothing arrives."""
        return _longest(self.sources, self.sinks, self.times, clock.copy())

    def periods(self, arrivals: Times, clock: Times) -> Times:
        """The clock period that each of `ends` needs."""
        return arrivals[self.ends] + self.setups - clock[self.end_clocks]

    def longest_paths(self, sources: Indices, times: Times) -> Times:
        """The longest path through each edge, if the edges had these sources and times."""
        before = _longest(sources, self.sinks, times, self.ideal_clock.copy())
        after = np.full(len(self.nodes), -np.inf)
        np.maximum.at(after, self.ends, self.setups)
        after = _longest(self.sinks[::-1], sources[::-1], times[::-1], after)
        return before[sources] + times + after[self.sinks]


@njit(cache=True, nogil=True)
def _longest(sources: Indices, sinks: Indices, times: Times, reached: Times) -> Times:
    for edge in range(len(sources)):
        reached[sinks[edge]] = max(reached[sinks[edge]], reached[sources[edge]] + times[edge])
    return reached


@njit(cache=True, nogil=True)
def _depths(sources: Indices, sinks: Indices, nodes: int) -> Indices:
    depths = np.zeros(nodes, np.int32)
    deeper = True
    while deeper:
        deeper = False
        for edge in range(len(sources)):
            if depths[sinks[edge]] <= depths[sources[edge]] < DEEPEST_PATH:
                depths[sinks[edge]] = depths[sources[edge]] + 1
                deeper = True
    return depths
