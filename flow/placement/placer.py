"""Spreads the blocks, seats them and anneals them, timing the design at every step."""

from collections.abc import Iterator
from dataclasses import dataclass
from threading import Event

import numpy as np

from eigenlattice.flow.graph import Node, TimingGraph
from eigenlattice.flow.placement import legalize, moves
from eigenlattice.flow.placement.blocks import WHOLE_SITE, Packing
from eigenlattice.flow.placement.fabric import BLOCK_RAM, DSP, SLICE, Fabric
from eigenlattice.flow.placement.links import Links
from eigenlattice.flow.placement.moves import EMPTY, SITE, SLOT, Floorplan
from eigenlattice.flow.placement.spreading import Spreader
from eigenlattice.flow.process import ToolTimeout

SPREADING_ROUNDS, STEPS_PER_ROUND = 80, 8
PRESSURES = 0.002, 10
SOFTNESSES = 10.0, 2.0
COPIES_FROM, TALL_BLOCKS_AT = 0.3, 0.7
"""How far into the spreading loads start to choose their copies, and DSPs and block RAMs settle."""

COPIES_EVERY, COPIES_UNTIL = 4, 0.5
"""Loads choose after so many rounds, until so far into the annealing. Then the copies settle."""

ANNEALING_ROUNDS, HASTY_ROUNDS = 100, 25
"""A placement that meets its goal before annealing only needs shorter wires."""
TRIES_PER_BLOCK = 6
FEWEST_TRIES = 30_000
TEMPERATURES = 300.0, 12.0
"""In picoseconds on a link of weight 1."""
REACHES = 4.0, 1.5
SHARPNESSES = 2, 10, 30
"""At the start, between spreading and annealing, and at the end."""
AS_GOOD = 1.005
"""A later placement has shorter wires, so it wins unless its period is longer by this factor."""


@dataclass(frozen=True)
class Placement:
    sites: list[str]
    """Each block's site."""
    slots: list[int]
    drivers: dict[Node, str]
    """For each load of a copied flip-flop, the copy that feeds it."""
    period: float
    """Predicted, in picoseconds."""


class Placer:
    """Holds what all seeds share, and can place with several at once."""

    def __init__(self, packing: Packing, graph: TimingGraph, fabric: Fabric) -> None:
        self.packing, self._fabric = packing, fabric
        self._sites = moves.Sites(*(getattr(fabric, name) for name in moves.Sites._fields))
        self._links = Links(packing, graph, fabric)

    def _column(self, field: str) -> np.ndarray:
        return np.array([getattr(block, field) for block in self.packing.blocks], np.int32)

    def place(self, seed: int, cancel: Event, goal: float = 0) -> Placement:
        """A `goal` is a period, in picoseconds, that is good enough."""
        random, links = np.random.default_rng(seed), self._links.fresh()
        floor = Floorplan(
            shape=self._column("shape"),
            control_set=self._column("control_set"),
            continues_chain=self._column("continues_chain"),
            slots=self._column("slots"),
            barred_positions=self._column("barred_positions"),
            needs_slicem=self._column("needs_slicem"),
            places=np.zeros((len(self.packing.blocks), moves.IS_SECOND + 1), np.int32),
            contents=np.full((len(self._fabric.names), moves.SLOTS), EMPTY, np.int32),
        )
        self._spread(floor, links, random, cancel)
        period, places = self._anneal(floor, links, random, cancel, goal)
        links.choose_copies(places, controls_only=True)
        sites = [self._fabric.names[site] for site in places[:, SITE]]
        return Placement(sites, places[:, SLOT].tolist(), links.drivers(), period)

    def _spread(
        self, floor: Floorplan, links: Links, random: np.random.Generator, cancel: Event
    ) -> None:
        kinds = self._column("site_kind")
        spreader = Spreader(floor, kinds, self._fabric, random)

        def seat(kind: int) -> None:
            blocks = np.flatnonzero((kinds == kind) & (floor.shape == WHOLE_SITE))
            legalize.seat_whole_sites(floor, self._fabric, kind, blocks, spreader.positions)
            spreader.hold(blocks, floor.places[:, :2])

        loose = np.ones(len(kinds), np.bool_)
        for number, progress in enumerate(_rounds(SPREADING_ROUNDS, cancel)):
            if progress >= TALL_BLOCKS_AT and loose[kinds != SLICE].any():
                seat(DSP)
                seat(BLOCK_RAM)
                loose = kinds == SLICE
            floor.places[loose, :2] = spreader.positions[loose].round()
            floor.places[:, moves.REGION] = 0
            if progress >= COPIES_FROM and number % COPIES_EVERY == 0:
                links.choose_copies(floor.places)
            wiring, _ = links.weigh(floor.places, _along(SHARPNESSES[:2], progress))
            for _ in range(STEPS_PER_ROUND):
                spreader.step(wiring, _along(PRESSURES, progress), _along(SOFTNESSES, progress))
        floor.places[loose, :2] = spreader.positions[loose].round()
        seat(SLICE)
        floor.places[~loose, moves.REGION] = self._fabric.region[floor.places[~loose, SITE]]
        legalize.seat_slots(floor, self._sites)

    def _anneal(
        self,
        floor: Floorplan,
        links: Links,
        random: np.random.Generator,
        cancel: Event,
        goal: float,
    ) -> tuple[float, np.ndarray]:
        """The shortest period that was seen, and the places that gave it."""
        workspace = moves.new_workspace(len(floor.shape), random)
        tries = max(FEWEST_TRIES, int(TRIES_PER_BLOCK * len(floor.shape)))
        best = np.inf, floor.places
        hasty = links.weigh(floor.places, SHARPNESSES[1])[1] < goal
        rounds = _rounds(HASTY_ROUNDS if hasty else ANNEALING_ROUNDS, cancel)
        for number, progress in enumerate(rounds):
            if number % COPIES_EVERY == 0:
                links.choose_copies(floor.places, controls_only=progress > COPIES_UNTIL)
            moves.find_seconds(floor)
            wiring, period = links.weigh(floor.places, _along(SHARPNESSES[1:], progress))
            if progress > COPIES_UNTIL and period <= best[0] * AS_GOOD:
                best = period, floor.places.copy()
            temperature, reach = _along(TEMPERATURES, progress), _along(REACHES, progress)
            moves.sweep(floor, self._sites, wiring, workspace, tries, temperature, reach)
        return best


def _rounds(count: int, cancel: Event) -> Iterator[float]:
    for progress in np.linspace(0, 1, count):
        if cancel.is_set():
            raise ToolTimeout("placing was stopped")
        yield progress


def _along(ends: tuple[float, ...], progress: float) -> float:
    """A geometric schedule."""
    return ends[0] * (ends[1] / ends[0]) ** progress
