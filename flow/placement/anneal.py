"""Cools a random placement, while timing analysis keeps weighting the links that are late."""

from dataclasses import dataclass
from threading import Event

import numpy as np

from eigenlattice.flow.delays import Node
from eigenlattice.flow.graph import TimingGraph
from eigenlattice.flow.placement import moves
from eigenlattice.flow.placement.blocks import WHOLE_SITE, Packing
from eigenlattice.flow.placement.fabric import NO_SITE, SLICE, Fabric
from eigenlattice.flow.placement.moves import EMPTY, SINK, SITE, SLOT, SOURCE, X, Y
from eigenlattice.golden.errors import InputError

import os


def T(n, d):
    return float(os.environ.get(n, d))


STEPS = int(T("STEPS", 200))
TRIES_PER_BLOCK = T("TRIES", 8)
FEWEST_TRIES = 20_000
HOTTEST, COLDEST = T("HOT", 4000.0), T("COLD", 8.0)
WANTED_ACCEPTANCE = T("ACC", 0.25)
SHORTEST_REACH = T("REACH", 1.5)
URGENCY = T("URG", 30.0)
MEMORY = T("MEM", 0.85)
SHARP = T("SHARP", 12)
DEDICATED_DELAY = 60.0
"""Picoseconds along a carry chain or a DSP cascade."""
CHAIN_PINS = ("CIN", "PCIN", "ACIN", "BCIN")


@dataclass(frozen=True)
class Placement:
    sites: list[str]
    """Each block's site."""
    slots: list[int]
    drivers: dict[Node, str]
    """For each load of a copied flip-flop, the copy that is nearest."""
    period: float


class Annealer:
    """What all seeds share: the blocks, the links between them, and the timing graph."""

    def __init__(self, packing: Packing, graph: TimingGraph, fabric: Fabric) -> None:
        self.packing, self.graph, self.fabric = packing, graph, fabric
        self.sites = moves.Sites(*(getattr(fabric, name) for name in moves.Sites._fields))
        blocks, block_of = packing.blocks, packing.block_of
        self.fixed_times = graph.times.copy()
        edges, links = [], []
        for edge in np.flatnonzero(graph.is_wire).tolist():
            (source, output), (sink, pin) = self._pins(edge)
            if source not in block_of or sink not in block_of:
                continue
            a, b = block_of[source], block_of[sink]
            if pin.rstrip("0123456789") in CHAIN_PINS:
                self.fixed_times[edge] = DEDICATED_DELAY
            elif a == b and pin.rstrip("0123456789") in ("D", "S", "DI"):
                self.fixed_times[edge] = 0
            else:
                source_rows = fabric.pin_rows(blocks[a].site_kind, output)
                links.append((a, b, *source_rows, *fabric.pin_rows(blocks[b].site_kind, pin)))
                edges.append(edge)
        self.edges = np.array(edges, np.int32)
        self.links = np.array(links, np.int32).reshape(-1, 6)
        self.families = self._families()

    def _pins(self, edge: int) -> tuple[Node, Node]:
        return self.graph.nodes[self.graph.sources[edge]], self.graph.nodes[self.graph.sinks[edge]]

    def _families(self) -> list[tuple[np.ndarray, np.ndarray, np.ndarray]]:
        """For each copied flip-flop: the output node and block of every copy, and all their links."""
        members: dict[str, list[tuple[int, int]]] = {}
        for node, (cell, pin) in enumerate(self.graph.nodes):
            if pin == "Q" and cell in self.packing.block_of:
                member = node, self.packing.block_of[cell]
                members.setdefault(self.packing.family(cell), []).append(member)
        sources = self.graph.sources[self.edges]
        copies = [np.array(family).T for family in members.values() if len(family) > 1]
        return [(nodes, held, np.flatnonzero(np.isin(sources, nodes))) for nodes, held in copies]

    def place(self, seed: int, cancel: Event) -> Placement:
        random = np.random.default_rng(seed)
        state = random.integers(1 << 63, size=1, dtype=np.uint64)
        layout = self._scatter(random)
        links, sources, times = (
            self.links.copy(),
            self.graph.sources.copy(),
            self.fixed_times.copy(),
        )
        urgency, delays = np.zeros(len(links)), np.zeros(len(links))
        blocks = len(layout.shape)
        tries = max(FEWEST_TRIES, int(TRIES_PER_BLOCK * blocks))
        reach = float(self.fabric.y.max())
        best = np.inf, layout.places
        for step, temperature in enumerate(np.geomspace(HOTTEST, COLDEST, STEPS)):
            if cancel.is_set():
                break
            self._choose_copies(layout.places, links, sources)
            wiring = _wiring(links, blocks, self.fabric)
            moves.measure_links(wiring, layout.places, delays)
            times[self.edges] = delays
            paths = self.graph.longest_paths(sources, times)[self.edges].clip(0)
            period = max(paths.max(initial=1), self.graph.limit)
            if paths.max(initial=0) <= best[0]:
                best = paths.max(initial=0), layout.places.copy()
            sharpness = 2 + SHARP * step / STEPS
            urgency += (1 - MEMORY) * ((paths / period) ** sharpness - urgency)
            fan_out = np.bincount(sources[self.edges])[sources[self.edges]]
            wiring.weights[:] = fan_out**-0.5 + URGENCY * urgency * fan_out ** -T("FO", 0.25)
            candidates = np.arange(blocks, dtype=np.int32)
            accepted = moves.sweep(
                layout, self.sites, wiring, candidates, tries, temperature, reach, state
            )
            reach = min(
                max(reach * (1 - WANTED_ACCEPTANCE + accepted), SHORTEST_REACH), reach * 1.0
            )
            if os.environ.get("V") and step % 10 == 9:
                print(
                    step,
                    int(temperature),
                    f"{accepted:.2f} {reach:.1f} {paths.max():.0f} {delays.mean():.0f} {urgency.mean():.3f}",
                )
        period, places = best
        self._choose_copies(places, links, sources)
        nodes = self.graph.nodes
        dealt = [edge for *_, fed in self.families for edge in self.edges[fed]]
        return Placement(
            [self.fabric.names[site] for site in places[:, SITE]],
            places[:, SLOT].tolist(),
            {nodes[self.graph.sinks[edge]]: nodes[sources[edge]][0] for edge in dealt},
            period,
        )

    def _choose_copies(self, places: np.ndarray, links: np.ndarray, sources: np.ndarray) -> None:
        """Loads in one slice get the same copy, as those that share a pin of the slice must."""
        for nodes, held, fed in self.families:
            across, up = (
                abs(places[links[fed, SINK], axis, None] - places[held, axis]) for axis in (X, Y)
            )
            nearest = self.fabric.wire_delays[across, up].argmin(axis=1)
            links[fed, SOURCE], sources[self.edges[fed]] = held[nearest], nodes[nearest]

    def _scatter(self, random: np.random.Generator) -> moves.Layout:
        """Any legal placement: the chains first, tallest first, then the rest by control set."""
        blocks, fabric = self.packing.blocks, self.fabric
        layout = moves.Layout(
            *(
                np.array([getattr(b, name) for b in blocks], np.int32)
                for name in moves.Layout._fields[:4]
            ),
            places=np.zeros((len(blocks), 5), np.int32),
            contents=np.full((len(fabric.names), moves.SLOTS), EMPTY, np.int32),
        )
        whole = np.flatnonzero(layout.shape == WHOLE_SITE)
        chains = np.split(whole, np.flatnonzero(layout.continues_chain[whole] == 0))[1:]
        free = fabric.grid != NO_SITE
        for chain in sorted(chains, key=len, reverse=True):
            kind = blocks[chain[0]].site_kind
            # Against a column's foot or another chain, so that no gaps are left between them.
            feet = np.argwhere(free[kind] & ~np.roll(free[kind], 1, axis=1))
            for column, row in random.permutation(feet):
                if free[kind, column, row : row + len(chain)].sum() == len(chain):
                    break
            else:
                raise InputError(f"the part has no free column for a chain of {len(chain)} cells")
            taken = fabric.grid[kind, column, row : row + len(chain)]
            free[kind, column, row : row + len(chain)] = False
            layout.contents[taken, moves.SITE_SLOT] = chain
            slots = np.full(len(chain), moves.SITE_SLOT)
            layout.places[chain] = np.c_[
                fabric.x[taken], fabric.y[taken], fabric.half[taken], taken, slots
            ]
        rest = np.flatnonzero(layout.shape != WHOLE_SITE)
        rest = rest[np.lexsort((layout.shape[rest], -layout.control_set[rest]))]
        slices = random.permutation(np.flatnonzero(fabric.kind == SLICE))
        if moves.fill(layout, self.sites, rest, slices) < len(rest):
            raise InputError("the design needs more slices than the part has; take a larger part")
        return layout


def _wiring(links: np.ndarray, blocks: int, fabric: Fabric) -> moves.Wiring:
    apart = np.flatnonzero(links[:, SOURCE] != links[:, SINK]).astype(np.int32)
    ends = links[apart, :2].ravel()
    first = np.r_[0, np.bincount(ends, minlength=blocks).cumsum()].astype(np.int32)
    touching = apart[np.argsort(ends, kind="stable") // 2]
    return moves.Wiring(
        links, np.empty(len(links), np.float32), first, touching, fabric.wire_delays
    )
