"""The router's inner loop, compiled with numba: A* from a net's tree to each of its loads."""

from typing import NamedTuple

import numpy as np

from eigenlattice.flow.interconnect import NONE, Graph
from eigenlattice.flow.wires import (
    NEXT_SWITCH,
    NODE,
    PARENT,
    PICOSECONDS,
    SWITCH,
    TILE,
    Record,
    elmore,
    predict_sdf,
    sdf_loading,
)
from eigenlattice.golden.jit import njit

LONGEST_QUEUE = 1 << 20
LARGEST_TREE = 1 << 17
GREED = 1.25
"""The distance that is left counts this much more than it should, which makes the search quick."""
MARGIN = 10
"""How many tiles a route may stray from the box around its ends."""
HURRY = 40.0
"""The cost of each picosecond by which a route would come too early for a hold time."""
DETOURS_FIRST = 1000.0
FAST_SHARE = 0.45
"""Of a route's slow delay, about this share is left at the fast corner."""
LABEL = np.dtype(
    [(name, np.int32) for name in ("search", "parent", "switch", "tile", "row", "goal")]
    + [(name, np.float32) for name in ("rank", "cost", "fast", "history")]
    + [("users", np.int16), ("closed", np.int16), ("tree", np.int32)]
)
"""What a node knows: of the latest search, of congestion, and of its `row` in the latest `tree`."""


class Loads(NamedTuple):
    """Net n has the loads `first[n]:first[n + 1]`. A net that nextpnr routes has no source."""

    sources: np.ndarray
    first: np.ndarray
    pins: np.ndarray
    """The nodes, any of which will do, filled up with NONE."""
    inside: np.ndarray
    """The tile and the switch that join a load to its source within a slice, or NONE."""
    weights: np.ndarray
    least: np.ndarray
    """The fast delay that a load needs for its hold time."""


class Routes(NamedTuple):
    """Net n's tree is `trees[first[n]:first[n + 1]]`."""

    trees: np.ndarray
    first: np.ndarray
    chosen: np.ndarray
    """The pin of each load."""
    delays: np.ndarray
    """To each load: the fast one, the slow one and the SDF's."""


class Workspace(NamedTuple):
    labels: np.ndarray
    counters: np.ndarray
    """The numbers of the latest search and the latest tree."""
    ranks: np.ndarray
    queue: np.ndarray
    tree: np.ndarray
    reached: np.ndarray
    """For each row of the tree: the fast delay, the SDF's, and the greatest weight beyond it."""
    goals: np.ndarray
    """For each pin: the node where the one way to it starts, and that way's cost and fast delay."""


def new_workspace(graph: Graph) -> Workspace:
    return Workspace(
        np.zeros(len(graph.nodes), LABEL),
        np.zeros(2, np.int32),
        np.empty(LONGEST_QUEUE, np.float32),
        np.empty(LONGEST_QUEUE, np.int32),
        np.empty((LARGEST_TREE, 4), np.int32),
        np.empty((LARGEST_TREE, 3), np.float32),
        np.empty((6, 3)),
    )


# Without reference counts on their arrays, these run several times faster.
inner = njit(cache=True, nogil=True, _nrt=False, fastmath=True, error_model="numpy")
inlined = njit(inline="always")


@inlined
def _push(ranks: np.ndarray, queue: np.ndarray, size: int, rank: float, node: int) -> int:
    at = size
    while at and ranks[(at - 1) >> 1] > rank:
        ranks[at], queue[at] = ranks[(at - 1) >> 1], queue[(at - 1) >> 1]
        at = (at - 1) >> 1
    ranks[at], queue[at] = rank, node
    return size + 1


@inlined
def _pop(ranks: np.ndarray, queue: np.ndarray, size: int) -> int:
    """Remove the first of a heap."""
    size -= 1
    at = 0
    while 2 * at + 1 < size:
        child = 2 * at + 1
        child += child + 1 < size and ranks[child + 1] < ranks[child]
        if ranks[child] >= ranks[size]:
            break
        ranks[at], queue[at] = ranks[child], queue[child]
        at = child
    ranks[at], queue[at] = ranks[size], queue[size]
    return size


@inlined
def _loading(switch: Record, node: Record) -> float:
    load = switch.resistance * (node.capacitance + NEXT_SWITCH)
    return PICOSECONDS * (load + node.resistance * (node.capacitance / 2 + NEXT_SWITCH))


@inlined
def _toll(label: Record, pressure: float) -> float:
    return label.history + label.users * (pressure + label.history)


@inlined
def _distance(node: Record, x: int, y: int) -> tuple[int, int]:
    return max(node.left - x, x - node.right, 0), max(node.bottom - y, y - node.top, 0)


@inlined
def _left(ahead: np.ndarray, node: Record, x: int, y: int) -> float:
    return ahead[min(max(x, node.left), node.right), x, _distance(node, x, y)[1]]


@inlined
def _feeding(graph: Graph, node: int) -> int:
    about = graph.nodes[node]
    return graph.node_of[graph.first_wire[about.feeder_tile] + graph.switches[about.feeder].source]


@inner
def _grow(
    graph: Graph,
    work: Workspace,
    size: int,
    node: int,
    parent: int,
    switch: int,
    tile: int,
) -> int:
    """Add a row to the tree, and return its new size."""
    label, row = work.labels[node], work.tree[size]
    label.tree, label.row = work.counters[1], size
    label.users += 1
    row[NODE], row[PARENT], row[SWITCH], row[TILE] = node, parent, switch, tile
    work.reached[size, 0] = work.reached[size, 1] = work.reached[size, 2] = 0
    if parent != NONE:
        way, about = graph.switches[switch], graph.nodes[node]
        work.reached[size, 0] = work.reached[parent, 0] + way.fast + _loading(way, about)
        work.reached[size, 1] = work.reached[parent, 1] + way.slow + sdf_loading(way, about)
    return size + 1


@inner
def _find_goals(
    graph: Graph, work: Workspace, pins: np.ndarray, weight: float, pressure: float
) -> int:
    """Follow each pin back to where the way to it forks. Returns the cheapest pin."""
    best = 0
    for index in range(len(pins)):
        node = pins[index]
        if node == NONE:
            break
        cost = fast = 0.0
        while graph.nodes[node].feeder != NONE and work.labels[node].tree != work.counters[1]:
            switch = graph.switches[graph.nodes[node].feeder]
            cost += weight * switch.slow
            fast += switch.fast
            node = _feeding(graph, node)
        work.goals[index, 0], work.goals[index, 1], work.goals[index, 2] = node, cost, fast
        work.labels[node].goal = 8 * work.counters[0] + index
        toll = _toll(work.labels[node], pressure)
        if cost + toll < work.goals[best, 1] + _toll(
            work.labels[int(work.goals[best, 0])], pressure
        ):
            best = index
    return best


@inner
def _search(
    graph: Graph,
    work: Workspace,
    ahead: np.ndarray,
    rows: int,
    best: int,
    weight: float,
    least: float,
    pressure: float,
    margin: int,
) -> int:
    """The goal that is cheapest to reach from the tree, or NONE. Its labels lead back there."""
    labels, nodes, ranks, queue = work.labels, graph.nodes, work.ranks, work.queue
    search, tree = work.counters[0], work.counters[1]
    target = int(work.goals[best, 0])
    x, y = nodes[target].left, nodes[target].bottom
    floor = work.goals[best, 1] + _toll(labels[target], pressure)
    across, up = _distance(nodes[work.tree[0, NODE]], x, y)
    widest, tallest = across + margin, up + margin
    size = 0
    for row in range(rows):
        node = work.tree[row, NODE]
        label = labels[node]
        label.search, label.closed = search, 0
        label.cost, label.fast = (weight - 1) * work.reached[row, 1], work.reached[row, 0]
        if row:
            # A new branch slows the loads that the node already feeds, and they slow it.
            burden = sdf_loading(graph.switches[work.tree[row, SWITCH]], nodes[node])
            label.cost += burden * (weight + work.reached[row, 2])
        if label.goal >> 3 == search:
            size = _push(ranks, queue, size, label.cost + work.goals[label.goal & 7, 1], node)
        elif nodes[node].taps:
            left = _left(ahead, nodes[node], x, y)
            early = max(least - label.fast - FAST_SHARE * left, 0)
            rank = label.cost + GREED * weight * left + floor + HURRY * weight * early
            size = _push(ranks, queue, size, rank, node)

    while 0 < size < LONGEST_QUEUE - 256:
        node = queue[0]
        size = _pop(ranks, queue, size)
        here = labels[node]
        if here.goal >> 3 == search:
            return here.goal & 7
        if here.closed:
            continue
        here.closed = 1
        first_tap = nodes[node].first_tap
        for tap in graph.taps[first_tap : first_tap + nodes[node].taps]:
            beside = tap.x == x and abs(tap.y - y) <= 1
            first_wire = graph.first_wire[tap.tile]
            for index in range(tap.first, tap.end if beside else tap.last_hops):
                switch = graph.switches[index]
                onto = graph.node_of[first_wire + switch.sink]
                label, about = labels[onto], nodes[onto]
                seen, is_goal = label.search == search, label.goal >> 3 == search
                if (seen and label.closed) or label.tree == tree or not (is_goal or about.taps):
                    continue
                slow = switch.slow + sdf_loading(switch, about)
                cost = here.cost + weight * slow + _toll(label, pressure)
                fast = here.fast + switch.fast + _loading(switch, about)
                if is_goal:
                    if fast + work.goals[label.goal & 7, 2] < least:
                        continue
                    rank = cost + work.goals[label.goal & 7, 1]
                else:
                    across, up = _distance(about, x, y)
                    if across > widest or up > tallest:
                        continue
                    left = _left(ahead, about, x, y)
                    rank = cost + GREED * weight * left + floor
                    rank += HURRY * weight * max(least - fast - FAST_SHARE * left, 0)
                if not seen or rank < label.rank:
                    label.search, label.closed, label.rank = search, 0, rank
                    label.cost, label.fast = cost, fast
                    label.parent, label.switch, label.tile = node, index, tap.tile
                    size = _push(ranks, queue, size, rank, onto)
    return NONE


@inner
def _join(graph: Graph, work: Workspace, rows: int, pin: int, goal: int) -> int:
    """Add the way that the search found, and the one from its goal to the pin."""
    labels, path, length = work.labels, work.queue, 0
    node = pin
    while node != goal:
        about, label = graph.nodes[node], labels[node]
        label.parent, label.switch, label.tile = (
            _feeding(graph, node),
            about.feeder,
            about.feeder_tile,
        )
        node = label.parent
    node = pin
    while labels[node].tree != work.counters[1]:
        path[length], length, node = node, length + 1, labels[node].parent
    for step in range(length - 1, -1, -1):
        label = labels[path[step]]
        rows = _grow(
            graph, work, rows, path[step], labels[label.parent].row, label.switch, label.tile
        )
    return rows


@inner
def _route_net(
    graph: Graph,
    work: Workspace,
    ahead: np.ndarray,
    loads: Loads,
    net: int,
    order: np.ndarray,
    pressure: float,
    chosen: np.ndarray,
) -> int:
    """Grow the net's tree in the workspace. Returns its size, or NONE if a load has no way."""
    work.counters[1] += 1
    source, rows = loads.sources[net], 0
    if source != NONE:
        rows = _grow(graph, work, rows, source, NONE, NONE, NONE)
    for load in order:
        pins, weight = loads.pins[load], loads.weights[load]
        if loads.inside[load, 0] != NONE:
            rows = _grow(
                graph, work, rows, pins[0], 0, loads.inside[load, 1], loads.inside[load, 0]
            )
            chosen[load] = 0
            continue
        for attempt in range(2):
            work.counters[0] += 1
            found = _find_goals(graph, work, pins, weight, pressure)
            if source == NONE:
                # nextpnr will bring the net as far as the goal.
                goal = int(work.goals[found, 0])
                if work.labels[goal].tree != work.counters[1]:
                    rows = _grow(graph, work, rows, goal, NONE, NONE, NONE)
                rows = _join(graph, work, rows, pins[found], goal)
                break
            least, margin = (0.0, ahead.size) if attempt else (loads.least[load], MARGIN)
            found = _search(graph, work, ahead, rows, found, weight, least, pressure, margin)
            if found != NONE:
                rows = _join(graph, work, rows, pins[found], int(work.goals[found, 0]))
                row = work.labels[pins[found]].row
                while row != NONE and work.reached[row, 2] < weight:
                    work.reached[row, 2], row = weight, work.tree[row, PARENT]
                break
        if found == NONE or rows > LARGEST_TREE - 1024:
            return NONE
        chosen[load] = found
    return rows


@njit(cache=True, nogil=True)
def reroute(
    graph: Graph,
    work: Workspace,
    ahead: np.ndarray,
    loads: Loads,
    old: Routes,
    nets: np.ndarray,
    wanted: np.ndarray,
    pressure: float,
) -> tuple[Routes, int]:
    """Route again, in this order, the nets that are wanted or share a node with another.

    Also returns a net that has no route at all, or NONE.
    """
    chosen, delays, labels = old.chosen.copy(), old.delays.copy(), work.labels
    trees = [old.trees[old.first[net] : old.first[net + 1]] for net in range(len(loads.sources))]
    for net in nets:
        shares = False
        for node in trees[net][:, NODE]:
            shares |= labels[node].users > 1
        if not (shares or wanted[net]):
            continue
        for node in trees[net][:, NODE]:
            labels[node].users -= 1
        first, end = loads.first[net], loads.first[net + 1]
        # A load that must come late goes first, or a quick route to another could take its pin.
        precedence = loads.least[first:end] * DETOURS_FIRST + loads.weights[first:end]
        order = first + np.argsort(-precedence, kind="mergesort")
        rows = _route_net(graph, work, ahead, loads, net, order, pressure, chosen)
        if rows == NONE:
            return old, net
        trees[net] = work.tree[:rows].copy()
        if loads.sources[net] != NONE:
            times = elmore(trees[net], graph.nodes, graph.switches)
            in_sdf = predict_sdf(trees[net], graph.nodes, graph.switches)
            for load in order:
                row = labels[loads.pins[load, chosen[load]]].row
                delays[load, 0], delays[load, 1] = times[row, 0], times[row, 1]
                delays[load, 2] = in_sdf[row]
    starts = np.zeros(len(trees) + 1, np.int32)
    for net, tree in enumerate(trees):
        starts[net + 1] = starts[net] + len(tree)
    joined = np.empty((starts[-1], 4), np.int32)
    for net, tree in enumerate(trees):
        for row in range(len(tree)):
            for column in range(4):
                joined[starts[net] + row, column] = tree[row, column]
    return Routes(joined, starts, chosen, delays), NONE
