"""Routes a placed design by PathFinder's negotiation, timing it after every round."""

from collections.abc import Callable
from functools import partial
from threading import Event

import numpy as np

from eigenlattice.flow.delays import JITTER, SKEW
from eigenlattice.flow.errors import ToolError
from eigenlattice.flow.graph import TimingGraph
from eigenlattice.flow.interconnect import NONE, Interconnect
from eigenlattice.flow.netlist import Netlist
from eigenlattice.flow.process import ToolTimeout
from eigenlattice.flow.routing import search
from eigenlattice.flow.routing.distances import least_delays
from eigenlattice.flow.routing.nets import Nets
from eigenlattice.flow.routing.search import Loads, Routes
from eigenlattice.flow.wires import NODE, SDF_ALLOWANCE, skews

FAST, SLOW, IN_SDF = range(3)
MOST_ROUNDS = 250
PRESSURES = 150.0, 1.4, 1e6
"""The cost, as a delay, of sharing a node: at first, its growth in each round, and at most."""
HISTORY = 0.25
"""A shared node keeps this share of the pressure as a cost for good."""
LONGEST_HISTORY = 300.0
URGENCY, SHARPNESS, MEMORY = 60.0, 12, 0.85
"""A load on the slowest path weighs URGENCY more than one with time to spare, and stays heavy."""
LATE = 0.93
"""The nets of paths this near the slowest are routed again."""
TUNING_ROUNDS, PASSES = 4, 2
"""A pass tunes the late nets at low pressure, and then raises it until no node is shared."""
MOST_REPAIRS, PATIENCE = 150, 20
"""Repairs end after PATIENCE in a row that gain nothing."""
REPAIRED_LOADS, REPAIR_ROUNDS = 12, 14
REPAIR_PRESSURES, REPAIR_GROWTH = (100.0, 5000.0), 2.5
FOCUS = 80
"""The paths' periods count as a norm of this order, in which 1% is about a factor of two."""
HOLD_MARGIN = 15.0
"""Picoseconds."""


def route(
    netlist: Netlist,
    graph: TimingGraph,
    interconnect: Interconnect,
    goal: float,
    cancel: Event,
) -> None:
    """Write routes into the netlist, and stop early at a period of `goal` picoseconds."""
    nets = Nets(netlist, graph, interconnect)
    negotiation = _Negotiation(nets, graph, interconnect, skews(interconnect, netlist, graph))
    goal = max(goal, graph.limit)
    if not negotiation.settle(goal, cancel):
        raise ToolError("the design is too crowded to route")
    for _ in range(1, PASSES):
        if negotiation.period > goal:
            negotiation.improve(partial(negotiation.settle, goal, cancel))
    random, failures = np.random.default_rng(0), 0
    for _ in range(MOST_REPAIRS):
        if negotiation.period <= goal or failures == PATIENCE or cancel.is_set():
            break
        gained = negotiation.improve(partial(negotiation.repair, random))
        failures = 0 if gained else failures + 1
    nets.write(negotiation.routes)


class _Negotiation:
    def __init__(
        self,
        nets: Nets,
        graph: TimingGraph,
        interconnect: Interconnect,
        skew: tuple[np.ndarray, np.ndarray],
    ) -> None:
        self._nets, self._graph, self._die, self._skew = nets, graph, interconnect.graph, (*skew, 0)
        self._work = search.new_workspace(self._die)
        self._work.labels["users"][nets.reserved] = 1
        self._ahead = least_delays(interconnect)
        count = len(nets.pins)
        self._loads = Loads(
            nets.sources, nets.first, nets.pins, nets.inside, np.ones(count), np.zeros(count)
        )
        guess = np.zeros((count, 3))
        guess[:, IN_SDF] = nets.guess_delays(self._ahead)
        self.routes = Routes(
            np.zeros((0, 4), np.int32), np.zeros_like(nets.first), np.zeros(count, np.int32), guess
        )
        self._urgency = np.zeros(count)
        self.period, self._lateness = self._time()

    def settle(self, goal: float, cancel: Event) -> bool:
        """Whether a pass ended with no node shared and no hold time missed."""
        pressure, growth, highest = PRESSURES
        self._work.labels["history"][self.routes.trees[:, NODE]] /= 2
        wanted = np.full(len(self._loads.pins), not len(self.routes.trees))
        for number in range(MOST_ROUNDS):
            if cancel.is_set():
                raise ToolTimeout("routing was stopped")
            self._weigh()
            if number < TUNING_ROUNDS and self.period > goal:
                wanted |= self._lateness > LATE
            self._reroute(wanted, pressure)
            self.period, self._lateness = self._time()
            wanted = self._lengthen()
            if not self._charge_for_sharing(pressure) and not wanted.any():
                return True
            pressure = min(pressure * growth, highest)
        return False

    def repair(self, random: np.random.Generator) -> bool:
        """Route a few of the latest loads' nets again, and then those that they displace."""
        self._work.labels["history"][self.routes.trees[:, NODE]] = 0
        self._weigh()
        chances = FOCUS * np.log(self._lateness + 1e-9) + random.gumbel(size=len(self._lateness))
        wanted = np.zeros(len(chances), np.bool_)
        wanted[np.argsort(-chances)[: random.integers(1, REPAIRED_LOADS + 1)]] = True
        pressure = np.exp(random.uniform(*np.log(REPAIR_PRESSURES)))
        for _ in range(REPAIR_ROUNDS):
            self._reroute(wanted, pressure)
            wanted[:] = False
            if not self._charge_for_sharing(pressure):
                self.period, self._lateness = self._time()
                return not self._lengthen().any()
            pressure *= REPAIR_GROWTH
        return False

    def improve(self, change: Callable[[], bool]) -> bool:
        """Keep a change only if it ends in a legal routing whose slowest paths are faster."""
        before, norm = (self.routes, self.period, self._lateness), self._norm()
        if change() and self._norm() < norm:
            return True
        users = self._work.labels["users"]
        np.subtract.at(users, self.routes.trees[:, NODE], 1)
        self.routes, self.period, self._lateness = before
        users[self.routes.trees[:, NODE]] += 1
        return False

    def _norm(self) -> float:
        return self.period * float(np.linalg.norm(self._lateness, FOCUS))

    def _weigh(self) -> None:
        self._urgency = np.maximum(MEMORY * self._urgency, self._lateness**SHARPNESS)
        self._loads.weights[:] = 1 + URGENCY * self._urgency

    def _charge_for_sharing(self, pressure: float) -> bool:
        """Whether any node is shared."""
        labels, used = self._work.labels, self.routes.trees[:, NODE]
        shared = used[labels["users"][used] > 1]
        labels["history"][shared] += min(HISTORY * pressure, LONGEST_HISTORY)
        return len(shared) > 0

    def _reroute(self, loads: np.ndarray, pressure: float) -> None:
        starts = self._loads.first[:-1]
        weights = np.maximum.reduceat(self._loads.weights, starts)
        wanted = np.logical_or.reduceat(loads, starts)
        # Of two nets on one node the first gives way, so that must be the one with more time.
        order = np.argsort(np.where(wanted, -weights, weights), kind="stable")
        self.routes, failed = search.reroute(
            self._die, self._work, self._ahead, self._loads, self.routes, order, wanted, pressure
        )
        if failed != NONE:
            raise ToolError(f"the signal {self._nets.name(failed)} has no route")

    def _on_wires(self, corner: int) -> np.ndarray:
        return np.r_[self.routes.delays[:, corner], 0][self._nets.load_of] + self._skew[corner]

    def _on_loads(self, edges: np.ndarray) -> np.ndarray:
        worst = np.zeros(len(self._loads.pins) + 1)
        np.maximum.at(worst, self._nets.load_of, edges[self._graph.wire_edges])
        return worst[:-1]

    def _time(self) -> tuple[float, np.ndarray]:
        """The period, and each load's slowest path as a share of it."""
        graph = self._graph
        true, in_sdf = (
            graph.periods(graph.with_wires(graph.slow, self._on_wires(corner)))
            for corner in (SLOW, IN_SDF)
        )
        paths = self._on_loads(np.maximum(true, in_sdf + SDF_ALLOWANCE - SKEW - JITTER))
        period = paths.max(initial=1.0)
        return period, paths / max(period, self._graph.limit)

    def _lengthen(self) -> np.ndarray:
        """Ask for a longer route to each load that comes too early; return those loads."""
        times = self._graph.with_wires(self._graph.fast, self._on_wires(FAST))
        deficits = self._on_loads(self._graph.hold_deficits(times))
        early = (deficits > 0) & self._nets.can_detour
        least = self._loads.least
        least[early] = (
            np.maximum(least, self.routes.delays[:, FAST] + deficits)[early] + HOLD_MARGIN
        )
        return early
