"""A rough placement, in which links pull like springs and blocks repel like electric charges.

The method is ePlace's, with a field for each kind of room. Fillers, charges with no links, take up
the room that the design leaves, so that it spreads only as far as it must.
"""

from collections.abc import Iterator

import numpy as np
from scipy import fft, ndimage

from eigenlattice.flow.placement.blocks import LOGIC, WHOLE_SITE
from eigenlattice.flow.placement.fabric import BLOCK_RAM, COLUMN, DSP, SLICE, TILE_ROWS, Fabric
from eigenlattice.flow.placement.moves import SINK, SINK_ROW, SOURCE, SOURCE_ROW, Floorplan, Wiring
from eigenlattice.golden.jit import njit

FULLNESS = 0.8
"""The share of slots to fill. Control sets waste some, and the router needs air."""
CROWDING = 0.65
"""The room of any block in a slice's eight slots, where 1 is that of logic in its four."""
TALL_PRESSURES = 10, 300
"""DSPs and block RAMs have many links for their area, so their columns must pull harder: the more
so, the more of them the design takes."""
MOMENTUM, STEP, TOP_SPEED = 0.9, 0.8, 2.0
BLUR = 0.3
ELBOW_ROOM = 1.1
"""The fence around a design holds this much more room than it needs."""
SITE_ROWS = TILE_ROWS / 2
"""The height of a DSP or a block RAM."""


class _Field:
    """The room for one kind of block. Areas are in tiles."""

    def __init__(self, room: np.ndarray, areas: np.ndarray, random: np.random.Generator) -> None:
        self.blocks = np.flatnonzero(areas)
        self.areas = areas[self.blocks] * min(1, 0.98 * room.sum() / areas.sum())
        self.room = room
        spare = room.sum() - self.areas.sum()
        tiles = random.choice(room.size, int(spare / 2) + 1, p=room.ravel() / room.sum())
        self.fillers = np.c_[np.unravel_index(tiles, room.shape)] + random.normal(
            0, 0.3, (len(tiles), 2)
        )
        self.charges = np.r_[self.areas, np.full(len(tiles), spare / len(tiles))]
        across, up = np.ogrid[: room.shape[0], : room.shape[1]]
        waves = (np.pi * across / COLUMN / room.shape[0]) ** 2 + (np.pi * up / room.shape[1]) ** 2
        waves[0, 0] = np.inf
        self.response = (np.exp(-waves * BLUR) / waves).astype(np.float32)

    def repel(self, positions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Move the fillers; return the force on each block, and how stiff that force is."""
        points = np.r_[positions[self.blocks], self.fillers]
        density = np.zeros(self.room.shape, np.float32)
        _deposit(points, self.charges, density)
        potential = fft.idctn(fft.dctn(density - self.room) * self.response)
        slopes = _sample(points, np.stack([*np.gradient(potential), density], axis=-1))
        forces, crowding = -slopes[:, :2] / (COLUMN**2, 1), slopes[:, 2:].clip(1)
        count = len(self.blocks)
        self.fillers += (forces[count:] / crowding[count:]).clip(-3, 3)
        np.clip(self.fillers, 0, np.subtract(self.room.shape, 1), out=self.fillers)
        return forces[:count] * self.areas[:, None], crowding[:count, 0] * self.areas


class Spreader:
    """Moves each chain as one body."""

    def __init__(
        self, floor: Floorplan, kinds: np.ndarray, fabric: Fabric, random: np.random.Generator
    ) -> None:
        self._bodies = np.cumsum(floor.continues_chain == 0) - 1
        feet = np.flatnonzero(floor.continues_chain == 0)
        level = np.arange(len(kinds)) - feet[self._bodies]
        self._offsets = np.c_[np.zeros(len(kinds)), level * np.where(kinds == SLICE, 1, SITE_ROWS)]
        self._size = np.array([fabric.x.max() + 1, fabric.y.max() + 1])
        self._highest = np.tile(self._size - 1.0, (len(feet), 1))
        np.minimum.at(self._highest, self._bodies, self._size - 1.0 - self._offsets)
        self._is_tall = kinds != SLICE
        share = (np.bincount(kinds, minlength=3) / np.bincount(fabric.kind))[[DSP, BLOCK_RAM]].max()
        least, most = TALL_PRESSURES
        self._tall_pressure = least * (most / least) ** (share**3)
        self._held = np.zeros(len(feet), np.bool_)

        is_carry = (floor.shape == WHOLE_SITE) & (kinds == SLICE)
        slot = 1 / 8 / FULLNESS
        luts = slot * ((floor.shape == LOGIC) + 4.0 * is_carry)
        slices = self._room(fabric, fabric.kind == SLICE, 1)
        by_room = [
            (slices, luts),
            (slices, slot * (CROWDING * ((floor.shape != WHOLE_SITE) + 6.0 * is_carry))),
            # A tile has one SLICEM at most, so there a LUT takes twice the room.
            (self._room(fabric, fabric.is_slicem == 1, 1), 2 * luts * floor.needs_slicem),
            *(
                (self._room(fabric, fabric.kind == kind, TILE_ROWS), SITE_ROWS * (kinds == kind))
                for kind in (DSP, BLOCK_RAM)
            ),
        ]
        demands = [(room, areas) for room, areas in by_room if areas.any()]
        centre = self._best_centre(demands, random)
        self._fields = [_Field(*demand, random) for demand in self._fence(demands, centre)]
        self._feet = (centre + random.normal(0, 1, (len(feet), 2))).clip(0, self._highest)
        self._speeds = np.zeros_like(self._feet)

    def _room(self, fabric: Fabric, sites: np.ndarray, rows: int) -> np.ndarray:
        room = np.zeros(self._size, np.float32)
        for row in range(rows):
            room[fabric.x[sites], fabric.y[sites] + row] = 1
        return ndimage.gaussian_filter1d(room, 0.7, axis=0)

    def _distances(self, centre: np.ndarray) -> np.ndarray:
        across, up = np.ogrid[: self._size[0], : self._size[1]]
        return (COLUMN * abs(across - centre[0]) + abs(up - centre[1])).astype(int)

    def _fence(
        self, demands: list[tuple[np.ndarray, np.ndarray]], centre: np.ndarray
    ) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Hide the far columns of DSPs and block RAMs, which trap what is pushed their way."""
        distances = self._distances(centre)
        radii = [
            np.searchsorted(
                np.bincount(distances.ravel(), room.ravel()).cumsum(), ELBOW_ROOM * areas.sum()
            )
            for room, areas in demands
        ]
        for (room, areas), radius in zip(demands, radii, strict=True):
            if self._is_tall[areas.argmax()]:
                room = room * (distances <= max(radius, radii[0]) + TILE_ROWS)
            yield room, areas

    def _best_centre(
        self, demands: list[tuple[np.ndarray, np.ndarray]], random: np.random.Generator
    ) -> np.ndarray:
        """Of some random tiles, the one with enough room of every kind closest by."""
        tiles = np.indices(self._size.tolist()).reshape(2, -1).T
        candidates = random.choice(tiles, 300)

        def remoteness(centre: np.ndarray) -> float:
            distances = self._distances(centre).ravel()
            within = (np.bincount(distances, room.ravel()).cumsum() for room, _ in demands)
            needs = (ELBOW_ROOM * areas.sum() for _, areas in demands)
            lacking = ((1 - room / need).clip(0) for room, need in zip(within, needs, strict=True))
            # The farthest blocks set the clock rate.
            return sum(share @ np.arange(len(share)) ** 2 for share in lacking)

        return min(candidates, key=remoteness)

    @property
    def positions(self) -> np.ndarray:
        """Of each block, as the `x` and `y` of a site would be."""
        return self._feet[self._bodies] + self._offsets

    def hold(self, blocks: np.ndarray, positions: np.ndarray) -> None:
        feet = blocks[self._offsets[blocks, 1] == 0]
        self._feet[self._bodies[feet]] = positions[feet]
        self._held[self._bodies[feet]] = True
        self._fields = [field for field in self._fields if not self._is_tall[field.blocks[0]]]

    def step(self, wiring: Wiring, pressure: float, softness: float) -> None:
        """Links shorter than `softness` pull like springs, longer ones with a constant force."""
        positions = self.positions
        forces, stiffness = np.zeros_like(positions), np.full(len(positions), 1e-9)
        _pull(wiring.links, wiring.weights, positions, self._bodies, softness, forces, stiffness)
        positions[self._is_tall, 1] += TILE_ROWS // 2
        for field in self._fields:
            push, resistance = field.repel(positions)
            strength = pressure * (self._tall_pressure if self._is_tall[field.blocks[0]] else 1)
            forces[field.blocks] += strength * push
            stiffness[field.blocks] += strength * resistance
        totals = np.transpose([np.bincount(self._bodies, axis) for axis in forces.T])
        self._speeds = (
            MOMENTUM * self._speeds + STEP * totals / np.bincount(self._bodies, stiffness)[:, None]
        )
        self._speeds[self._held] = 0
        self._feet = (self._feet + self._speeds.clip(-TOP_SPEED, TOP_SPEED)).clip(0, self._highest)


@njit(cache=True, nogil=True, fastmath=True)
def _pull(
    links: np.ndarray,
    weights: np.ndarray,
    positions: np.ndarray,
    bodies: np.ndarray,
    softness: float,
    forces: np.ndarray,
    stiffness: np.ndarray,
) -> None:
    for link in range(len(links)):
        a, b = links[link, SOURCE], links[link, SINK]
        if bodies[a] != bodies[b]:
            across = positions[b, 0] - positions[a, 0]
            up = positions[b, 1] + links[link, SINK_ROW] - positions[a, 1] - links[link, SOURCE_ROW]
            spring = weights[link] / np.sqrt((COLUMN * across) ** 2 + up**2 + softness**2)
            for block, sign in ((a, 1.0), (b, -1.0)):
                forces[block, 0] += sign * spring * across
                forces[block, 1] += sign * spring * up
                stiffness[block] += spring


@njit(inline="always")
def _between(position: float, size: int) -> tuple[int, float]:
    """The grid line below a position, and the share that belongs to the one above."""
    below = min(max(int(position), 0), size - 2)
    return below, min(max(position - below, 0.0), 1.0)


@njit(cache=True, nogil=True, fastmath=True)
def _deposit(points: np.ndarray, charges: np.ndarray, grid: np.ndarray) -> None:
    for point in range(len(points)):
        x, right = _between(points[point, 0], grid.shape[0])
        y, above = _between(points[point, 1], grid.shape[1])
        for column, share in ((x, 1 - right), (x + 1, right)):
            grid[column, y] += charges[point] * share * (1 - above)
            grid[column, y + 1] += charges[point] * share * above


@njit(cache=True, nogil=True, fastmath=True)
def _sample(points: np.ndarray, grids: np.ndarray) -> np.ndarray:
    values = np.zeros((len(points), grids.shape[2]))
    for point in range(len(points)):
        x, right = _between(points[point, 0], grids.shape[0])
        y, above = _between(points[point, 1], grids.shape[1])
        for column, share in ((x, 1 - right), (x + 1, right)):
            for layer in range(grids.shape[2]):
                lower, upper = grids[column, y, layer], grids[column, y + 1, layer]
                values[point, layer] += share * (lower + above * (upper - lower))
    return values
