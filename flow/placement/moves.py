"""The annealer's inner loop, compiled with numba."""

from typing import NamedTuple

import numpy as np

from eigenlattice.flow.delays import CROSSING_SETUP
from eigenlattice.flow.placement.blocks import LOGIC, NO_CONTROL_SET, WHOLE_SITE
from eigenlattice.flow.placement.fabric import NO_SITE, SLICE, TILE_ROWS
from eigenlattice.golden.jit import njit

# A site's slots: four for logic, four for lone flip-flops, and one for a whole-site block.
SLOTS, FIRST_LONE_SLOT, SITE_SLOT = 9, 4, 8
EMPTY = -1
# The columns of Floorplan.places and of Wiring.links.
X, Y, HALF, SITE, SLOT, REGION, IS_SECOND = range(7)
SOURCE, SINK, SOURCE_ROW, SINK_ROW = 0, 1, 2, 4

SECOND_FLIP_FLOP = 140.0
"""Picoseconds. A position's second flip-flop leaves the slice through a multiplexer."""
SHORTEST_CROSSING = 650.0
"""Picoseconds. The router must make a shorter way into another clock region longer, for hold."""
LONGEST_SWAP = 256
AIMED_SHARE = 0.5
SLICE_SWAP_SHARE = 0.05


class Sites(NamedTuple):
    kind: np.ndarray
    column: np.ndarray
    row: np.ndarray
    x: np.ndarray
    y: np.ndarray
    half: np.ndarray
    region: np.ndarray
    is_slicem: np.ndarray
    grid: np.ndarray
    nearest_column: np.ndarray


class Floorplan(NamedTuple):
    """The fields of each block, where it is, and what each site holds."""

    shape: np.ndarray
    control_set: np.ndarray
    continues_chain: np.ndarray
    slots: np.ndarray
    barred_positions: np.ndarray
    needs_slicem: np.ndarray
    places: np.ndarray
    contents: np.ndarray


class Wiring(NamedTuple):
    """A link joins two blocks. Block b's are `touching[first[b]:first[b + 1]]`.

    A picosecond on a link costs its weight. The part of that which is its `urgency` grows e-fold
    with each `scale` picoseconds beyond its present delay. So a register between two late links
    settles between their ends, and does not jump to the heavier one.
    """

    links: np.ndarray
    weights: np.ndarray
    urgencies: np.ndarray
    delays: np.ndarray
    scale: float
    first: np.ndarray
    touching: np.ndarray
    wire_delays: np.ndarray


class Workspace(NamedTuple):
    """The inner loop cannot allocate."""

    random_state: np.ndarray
    plan: np.ndarray
    moved: np.ndarray
    """Rows of a block, its new site and its new slot."""
    is_moving: np.ndarray


def new_workspace(blocks: int, random: np.random.Generator) -> Workspace:
    return Workspace(
        random.integers(1 << 63, size=1, dtype=np.uint64),
        np.empty((LONGEST_SWAP, 2), np.int32),
        np.empty((LONGEST_SWAP * SLOTS, 3), np.int32),
        np.zeros(blocks, np.bool_),
    )


# Without reference counts on their arrays, these run several times faster.
inner = njit(cache=True, nogil=True, _nrt=False, fastmath=True, error_model="numpy")
inlined = njit(inline="always")


@inlined
def _random(state: np.ndarray) -> float:
    """Uniform in [0, 1), from a 64-bit linear congruential generator."""
    state[0] = state[0] * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
    return np.int64(state[0] >> np.uint64(33)) / 2.0**31


@inlined
def _delay(links: np.ndarray, link: int, places: np.ndarray, wire_delays: np.ndarray) -> float:
    source, sink = links[link, SOURCE], links[link, SINK]
    up = places[source, Y] + links[link, SOURCE_ROW + places[source, HALF]]
    up -= places[sink, Y] + links[link, SINK_ROW + places[sink, HALF]]
    delay = wire_delays[places[source, X], places[sink, X], abs(up)]
    if places[source, REGION] != places[sink, REGION]:
        delay = max(delay, SHORTEST_CROSSING) + CROSSING_SETUP
    return delay + SECOND_FLIP_FLOP * places[source, IS_SECOND]


@inner
def measure_links(
    links: np.ndarray, places: np.ndarray, wire_delays: np.ndarray, delays: np.ndarray
) -> None:
    for link in range(len(delays)):
        delays[link] = _delay(links, link, places, wire_delays)


@inlined
def _point(places: np.ndarray, block: int, sites: Sites, site: int) -> None:
    places[block, X] = sites.x[site]
    places[block, Y] = sites.y[site]
    places[block, HALF] = sites.half[site]
    places[block, REGION] = sites.region[site]


@inlined
def _is_second(floor: Floorplan, site: int, slot: int) -> bool:
    """Whether a lone flip-flop in this slot would share its position with another."""
    if not FIRST_LONE_SLOT <= slot < SITE_SLOT:
        return False
    other = max(floor.contents[site, SITE_SLOT], floor.contents[site, slot - FIRST_LONE_SLOT])
    return other != EMPTY and floor.control_set[other] != NO_CONTROL_SET


@inner
def find_seconds(floor: Floorplan) -> None:
    for place in floor.places:
        place[IS_SECOND] = _is_second(floor, place[SITE], place[SLOT])


@inlined
def _settle(floor: Floorplan, block: int, site: int, slot: int) -> None:
    floor.contents[site, slot] = block
    floor.places[block, SITE] = site
    floor.places[block, SLOT] = slot


@inner
def _admits(floor: Floorplan, site: int, slot: int, block: int) -> bool:
    """Whether a slice can take the block in place of what is now in the slot."""
    if not floor.slots[block] >> slot & 1:
        return False
    carry = floor.contents[site, SITE_SLOT]
    if carry != EMPTY and (
        slot < FIRST_LONE_SLOT or floor.barred_positions[carry] >> (slot - FIRST_LONE_SLOT) & 1
    ):
        return False
    wanted = floor.control_set[block]
    if wanted != NO_CONTROL_SET:
        for other_slot in range(SLOTS):
            other = floor.contents[site, other_slot]
            if other_slot != slot and other != EMPTY:
                present = floor.control_set[other]
                if present != NO_CONTROL_SET:
                    return present == wanted
    return True


@inlined
def _is_linked(floor: Floorplan, site: int) -> bool:
    """Whether the site's block is chained to the one below it."""
    block = EMPTY if site == NO_SITE else floor.contents[site, SITE_SLOT]
    return block != EMPTY and floor.continues_chain[block] != 0


@inner
def fill(floor: Floorplan, sites: Sites, blocks: np.ndarray, offsets: np.ndarray) -> bool:
    """Give each block the first free slot at these offsets from where it is, if all find one."""
    places = floor.places
    for block in blocks:
        column = sites.nearest_column[SLICE, places[block, X]]
        for attempt in range(8 * len(offsets) + 1):
            if attempt == 8 * len(offsets):
                return False
            across, up = (
                column + offsets[attempt // 8, 0],
                places[block, Y] + offsets[attempt // 8, 1],
            )
            if 0 <= across < sites.grid.shape[1] and 0 <= up < sites.grid.shape[2]:
                site, slot = sites.grid[SLICE, across, up], 7 - attempt % 8
                is_free = site != NO_SITE and floor.contents[site, slot] == EMPTY
                suits = is_free and sites.is_slicem[site] >= floor.needs_slicem[block]
                if suits and _admits(floor, site, slot, block):
                    _settle(floor, block, site, slot)
                    _point(places, block, sites, site)
                    break
    return True


@inner
def _pick_site(
    floor: Floorplan, sites: Sites, wiring: Wiring, block: int, reach: float, state: np.ndarray
) -> int:
    """A site near the block, or near the weighted centre of what it is linked to."""
    places, links = floor.places, wiring.links
    kind = sites.kind[places[block, SITE]]
    x, y = float(places[block, X]), float(places[block, Y])
    if _random(state) < AIMED_SHARE:
        total = 1e-6
        x, y = x * total, y * total
        for link in wiring.touching[wiring.first[block] : wiring.first[block + 1]]:
            other = links[link, SOURCE] + links[link, SINK] - block
            pull = wiring.weights[link] * _random(state)
            x, y = x + pull * places[other, X], y + pull * places[other, Y]
            total += pull
        x, y = x / total, y / total
    if kind != SLICE:
        reach = reach + TILE_ROWS * (1 + 4 * _random(state) ** 4)
    x += reach * (2 * _random(state) - 1) + 0.5
    y += reach * (2 * _random(state) - 1) + 0.5
    column = sites.nearest_column[kind, min(max(int(x), 0), sites.nearest_column.shape[1] - 1)]
    if kind == SLICE:
        # A SLICEM is the left slice of its tile.
        column += _random(state) < 0.5 and not floor.needs_slicem[block]
    else:
        y = y * 2 / TILE_ROWS
    return sites.grid[kind, column, min(max(int(y), 0), sites.grid.shape[2] - 2)]


@inner
def _plan_column_swap(
    floor: Floorplan, sites: Sites, site: int, target: int, plan: np.ndarray
) -> int:
    """List the (from, to) sites that take a site's contents to the target and cut no chain."""
    here = sites.grid[sites.kind[site], sites.column[site]]
    there = sites.grid[sites.kind[site], sites.column[target]]
    low = high = sites.row[site]
    shift = sites.row[target] - low
    while _is_linked(floor, here[low]):
        low -= 1
    while _is_linked(floor, here[high + 1]):
        high += 1
    height = high - low + 1
    slides = sites.column[site] == sites.column[target] and abs(shift) <= height
    while True:
        if low + shift < 0 or high + shift + 1 >= len(there) or low < 0:
            return 0
        cut_below = _is_linked(floor, there[low + shift])
        cut_above = _is_linked(floor, there[high + shift + 1])
        if slides:
            if not (cut_above if shift > 0 else cut_below):
                break
            shift += 1 if shift > 0 else -1
        elif cut_below or _is_linked(floor, here[low]):
            low -= 1
        elif high + 1 >= len(here):
            return 0
        elif cut_above or _is_linked(floor, here[high + 1]):
            high += 1
        else:
            break
    height = high - low + 1
    displaced = abs(shift) if slides else height
    overlaps = not slides and sites.column[site] == sites.column[target] and abs(shift) < height
    if overlaps or height + displaced > LONGEST_SWAP:
        return 0
    for step in range(height):
        plan[step, 0], plan[step, 1] = here[low + step], there[low + step + shift]
    # A chain that slides along its column passes what is in its way to its other end.
    leaves = high + 1 if slides and shift > 0 else low + shift
    lands = high + 1 + shift if slides and shift < 0 else low
    for step in range(displaced):
        plan[height + step, 0], plan[height + step, 1] = there[leaves + step], here[lands + step]
    for step in range(height + displaced):
        if plan[step, 0] == NO_SITE:
            return 0
    return height + displaced


@inlined
def _all_suit(floor: Floorplan, sites: Sites, moved: np.ndarray, count: int) -> bool:
    suit = True
    for index in range(count):
        suit &= sites.is_slicem[moved[index, 1]] >= floor.needs_slicem[moved[index, 0]]
    return suit


@inner
def _cost(
    floor: Floorplan, wiring: Wiring, moved: np.ndarray, count: int, is_moving: np.ndarray
) -> float:
    links, total = wiring.links, 0.0
    for index in range(count):
        block = moved[index, 0]
        for at in range(wiring.first[block], wiring.first[block + 1]):
            link = wiring.touching[at]
            if links[link, SOURCE] == block or not is_moving[links[link, SOURCE]]:
                delay = _delay(links, link, floor.places, wiring.wire_delays)
                urgency = wiring.urgencies[link]
                # This is near enough to the exponential, and much quicker.
                growth = max(1 + (delay - wiring.delays[link]) / (16 * wiring.scale), 0.0) ** 16
                total += (wiring.weights[link] - urgency) * delay + urgency * wiring.scale * growth
    return total


@inner
def sweep(
    floor: Floorplan,
    sites: Sites,
    wiring: Wiring,
    workspace: Workspace,
    tries: int,
    temperature: float,
    reach: float,
) -> None:
    """Try random moves of at most about `reach` tiles, by Metropolis's rule."""
    state, plan, moved, is_moving = workspace
    places, contents = floor.places, floor.contents
    for _ in range(tries):
        block = int(_random(state) * len(places))
        site, slot = places[block, SITE], places[block, SLOT]
        target = _pick_site(floor, sites, wiring, block, reach, state)
        if target < 0 or target == site:
            continue
        count = 0
        whole = floor.shape[block] == WHOLE_SITE or _random(state) < SLICE_SWAP_SHARE
        if whole:
            for step in range(_plan_column_swap(floor, sites, site, target, plan)):
                for held in range(SLOTS):
                    if contents[plan[step, 0], held] != EMPTY:
                        moved[count, 0] = contents[plan[step, 0], held]
                        moved[count, 1], moved[count, 2] = plan[step, 1], held
                        count += 1
        else:
            target_slot = int((4 if floor.shape[block] == LOGIC else 8) * _random(state))
            other = contents[target, target_slot]
            if _admits(floor, target, target_slot, block) and (
                other == EMPTY or _admits(floor, site, slot, other)
            ):
                moved[0, 0], moved[0, 1], moved[0, 2] = block, target, target_slot
                moved[1, 0], moved[1, 1], moved[1, 2] = other, site, slot
                count = 1 if other == EMPTY else 2
        if count == 0 or not _all_suit(floor, sites, moved, count):
            continue

        for index in range(count):
            is_moving[moved[index, 0]] = True
        before = _cost(floor, wiring, moved, count, is_moving)
        for index in range(count):
            _point(places, moved[index, 0], sites, moved[index, 1])
            if not whole:
                second = _is_second(floor, moved[index, 1], moved[index, 2])
                places[moved[index, 0], IS_SECOND] = second
        rise = _cost(floor, wiring, moved, count, is_moving) - before
        accept = rise <= 0 or rise < -temperature * np.log(_random(state) + 1e-12)
        for index in range(count):
            block = moved[index, 0]
            is_moving[block] = False
            if accept:
                contents[places[block, SITE], places[block, SLOT]] = EMPTY
            else:
                _point(places, block, sites, places[block, SITE])
                second = _is_second(floor, places[block, SITE], places[block, SLOT])
                places[block, IS_SECOND] = second
        if accept:
            for index in range(count):
                _settle(floor, moved[index, 0], moved[index, 1], moved[index, 2])
