"""A script for nextpnr, before it routes: seats each block RAM's registers one hop from its pins.

That path sets the clock of a fast core, and distance does not tell its delay: an output reaches
only a few bypass pins in one hop. A seat is a slice position's bypass pin, with the flip-flop
behind it. Whatever sat there moves to a seat that was given up, and the routes are locked.
"""

import random
from collections.abc import Iterator
from typing import Any, NamedTuple

from __main__ import STRENGTH_LOCKED, STRENGTH_STRONG, ctx

ONE_HOP = 620
"""Picoseconds. Two hops take 680 or more."""
MOST_STEPS = 5000
FLIP_FLOPS = ("FF", "5FF")
SHARED_WIRES = ("IMUX", "BOUNCE", "FAN")
"""Another pin may have no other way in."""


class Route(NamedTuple):
    seat: str
    pips: tuple[str, ...]
    wires: frozenset[str]


def at(place: str, bel: str) -> Any:
    return ctx.getBoundBelCell(place + bel)


def nets(cell: Any) -> dict[str, Any]:
    return {name: port.net for name, port in cell.ports if port.net}


def controls(cell: Any) -> tuple[str, ...]:
    connected = nets(cell)
    return tuple(connected[pin].name if pin in connected else "" for pin in ("CK", "CE", "SR"))


def occupant(seat: str) -> Any:
    """The flip-flop that takes its data from the seat's bypass pin."""
    inside = seat + "6LUT", seat[:-1] + "CARRY4"
    cells = filter(None, (at(seat, bel) for bel in FLIP_FLOPS))
    return next((cell for cell in cells if nets(cell)["D"].driver.cell.bel not in inside), None)


def suits(seat: str, cell: Any) -> bool:
    site, index = seat[:-1], "ABCD".index(seat[-1])
    others = filter(None, (at(site + position, bel) for position in "ABCD" for bel in FLIP_FLOPS))
    if any(controls(other) != controls(cell) for other in others):
        return False
    if occupant(seat):
        return True
    if all(at(seat, bel) for bel in FLIP_FLOPS):
        return False
    if not (carry := at(site, "CARRY4")):
        return True
    # A chain starts through the first bypass pin, and a sum may need the position's second output.
    total = nets(carry).get(f"O{index}")
    return index > 0 and not (total and len(total.users) > 1)


def routes(wire: str, delay: int = 0, pips: tuple[str, ...] = ()) -> Iterator[Route]:
    if "SLICE" in wire:
        if wire.endswith("X"):
            yield Route(wire[:-1], pips, frozenset(map(ctx.getPipDstWire, pips)))
    elif ctx.checkWireAvail(wire) and not any(kind in wire for kind in SHARED_WIRES):
        for pip in ctx.getPipsDownhill(wire):
            if (later := delay + ctx.getPipDelay(pip).maxDelay()) <= ONE_HOP:
                yield from routes(ctx.getPipDstWire(pip), later, (*pips, pip))


def lock(net: Any, pips: tuple[str, ...]) -> None:
    ctx.bindWire(ctx.getPipSrcWire(pips[0]), net, STRENGTH_LOCKED)
    for pip in pips:
        ctx.bindPip(pip, net, STRENGTH_LOCKED)


def routed_delay(net: Any, pips: tuple[str, ...]) -> int:
    """A wire's load counts only while the wire is bound."""
    lock(net, pips)
    delay = sum(ctx.getPipDelay(pip).maxDelay() for pip in pips)
    for pip in reversed(pips):
        ctx.unbindPip(pip)
    ctx.unbindWire(ctx.getPipSrcWire(pips[0]))
    return delay


def assign(choices: dict[str, list[Route]]) -> dict[str, Route]:
    """A route for every pin, with no wire shared, or for none. A pin ousts as few as it can."""
    chance, waiting = random.Random(0).random, list(choices)
    chosen: dict[str, Route] = {}

    def rivals(route: Route) -> list[str]:
        return [pin for pin, other in chosen.items() if route.wires & other.wires]

    for _ in range(MOST_STEPS if all(choices.values()) else 0):
        pin = waiting.pop(0)
        route = min(choices[pin], key=lambda each: len(rivals(each)) + 1.5 * chance())
        for rival in rivals(route):
            del chosen[rival]
            waiting.append(rival)
        chosen[pin] = route
        if not waiting:
            return chosen
    return {}


def sit(cell: Any, seat: str) -> None:
    ctx.bindBel(seat + ("5FF" if at(seat, "FF") else "FF"), cell, STRENGTH_STRONG)


def reseat(ram: Any) -> None:
    """Moves all of the RAM's registers, or none."""
    outputs = {p: net for p, net in nets(ram).items() if p.startswith("DO") and len(net.users) == 1}
    cells = {p: user.cell for p, net in outputs.items() for user in net.users if user.port == "D"}
    if len({controls(cell) for cell in cells.values()}) != 1:
        return
    chosen = assign(
        {
            pin: [
                route
                for route in routes(ctx.getBelPinWire(ram.bel, pin))
                if suits(route.seat, cell) and routed_delay(outputs[pin], route.pips) <= ONE_HOP
            ]
            for pin, cell in cells.items()
        }
    )
    old = {cells[pin].bel.removesuffix("FF").removesuffix("5") for pin in chosen}
    new = {route.seat for route in chosen.values()}
    displaced = list(filter(None, map(occupant, sorted(new - old))))
    for cell in [cells[pin] for pin in chosen] + displaced:
        ctx.unbindBel(cell.bel)
    for cell, seat in zip(displaced, sorted(old - new), strict=False):
        sit(cell, seat)
    for pin, (seat, pips, _) in chosen.items():
        sit(cells[pin], seat)
        data = ctx.getBelPinWire(cells[pin].bel, "D")
        (last,) = (pip for pip in ctx.getPipsDownhill(seat + "X") if ctx.getPipDstWire(pip) == data)
        lock(outputs[pin], (*pips, last))


for _, each in ctx.cells:
    if each.type.startswith("RAMB18E1"):
        reseat(each)
