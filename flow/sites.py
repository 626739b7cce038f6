"""The wires and switches inside a slice, a DSP48E1 or a block RAM, under nextpnr's names.

The database's tiles end at a site's pins. These carry a route on to the pins of the cells.
"""

import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from eigenlattice.flow.sdf import read_cells

POSITIONS = "ABCD"
RESERVED = 3
"""The strength of a wire that nextpnr leaves to its net."""
ONWARD, LAST_HOPS, ENTRY, INSIDE, UNUSED = range(5)
"""How the router takes a switch: anywhere; beside its goal; on the one way to a pin; between two
cells of a slice; or never, though nextpnr may."""
INVERTIBLE = {
    "DSP48": re.compile(r"(ALU|IN|OP)MODE\d|CARRYIN|CLK"),
    "RAMB18": re.compile(r"CLK\w+|EN\w+|REGCLK\w+|RST\w+"),
}


class Switch(NamedTuple):
    """In picoseconds, ohms and femtofarads."""

    source: str
    sink: str
    use: int
    fast: float = 0
    """The least delay, at the fast corner."""
    slow: float = 0
    """The greatest delay, at the slow corner."""
    resistance: float = 0
    capacitance: float = 0
    buffered: bool = True


def corners(timing: dict[str, Any]) -> tuple[float, float]:
    fast, _, _, slow = timing["delay"] or (0, 0, 0, 0)
    return 1e3 * float(fast), 1e3 * float(slow)


def site_switches(sites: list[dict[str, Any]], timings: Path) -> Iterator[Switch]:
    """Those of a tile's sites."""
    for site in sites:
        name, pins = f"{site['prefix']}_{site['name']}", site["site_pins"]
        if site["type"] == "FIFO18E1":
            # As a block RAM it has the pins of the site above, on wires of its own.
            (upper,) = (other["site_pins"] for other in sites if other["type"] == "RAMB18E1")
            by_wire = {pin["wire"]: pin for pin in pins.values()}
            wires = {pin: about["wire"].replace("RAMB18", "FIFO18") for pin, about in upper.items()}
            pins = {pin: by_wire[wire] for pin, wire in wires.items() if wire in by_wire}
        if site["prefix"] == "SLICE":
            for inner in _slice_switches(timings / f"{site['type'].lower()}.sdf"):
                yield inner._replace(source=f"{name}.{inner.source}", sink=f"{name}.{inner.sink}")
        elif site["prefix"] in INVERTIBLE:
            for pin in filter(INVERTIBLE[site["prefix"]].fullmatch, pins):
                yield Switch(f"{name}.{pin}", f"{name}.{pin}INV_OUT", ENTRY)
        else:
            continue
        for pin, about in pins.items():
            if "res" in about:
                yield Switch(
                    f"{name}.{pin}", about["wire"], ONWARD, *corners(about), float(about["res"])
                )
            else:
                yield Switch(about["wire"], f"{name}.{pin}", ENTRY, *corners(about))


@cache
def _slice_switches(sdf: Path) -> list[Switch]:
    times: dict[tuple[str, str], tuple[float, float]] = {}
    for kind, _, entries in read_cells(sdf):
        for entry in entries if kind == "ROUTING_BEL" else ():
            # The database has a figure for each way of loading an output. The extremes count.
            key = entry.source, re.sub(r"(?<=ff|ux)l\d?$", "", entry.sink)
            fast, slow = times.get(key, (entry.fast_min, 0))
            times[key] = min(fast, entry.fast_min), max(slow, entry.slow_max)

    def switch(source: str, sink: str, use: int, start: str, end: str) -> Switch:
        return Switch(source, sink, use, *times[start.lower(), end.lower()])

    found = [
        switch("CE", "CEUSEDMUX_OUT", ENTRY, "ce", "aff"),
        Switch("SR", "SRUSEDMUX_OUT", ENTRY),
        Switch("CLK", "CLKINV_OUT", ENTRY),
        Switch("AX", "PRECYINIT_OUT", ENTRY),
        Switch("CARRY4_CO3", "COUT", ONWARD),
    ]
    if "slicem" in sdf.name:
        found += [Switch("WE", "WEMUX_OUT", ENTRY), Switch("CE", "WEMUX_OUT", UNUSED)]
        found += [Switch(f"{at}I", f"{at}DI1MUX_OUT", ENTRY) for at in POSITIONS[:3]]
    for index, at in enumerate(POSITIONS):
        outputs = {f"{at}6LUT_O6": f"{at}6LUT", f"{at}5LUT_O5": f"{at}5LUT"}
        outputs |= {name: name for name in (f"CARRY4_O{index}", f"CARRY4_CO{index}")}
        for wire, name in outputs.items():
            found += [
                switch(wire, f"{at}FFMUX_OUT", INSIDE, name, f"{at}FF"),
                switch(wire, f"{at}MUX", ONWARD, name, f"{at}MUX"),
            ]
        found += [
            Switch(f"{at}6LUT_O6", at, ONWARD),
            switch(f"{at}5FF_Q", f"{at}MUX", ONWARD, f"{at}5FF", f"{at}MUX"),
            switch(f"{at}X", f"{at}FFMUX_OUT", ENTRY, f"{at}X", f"{at}FF"),
            switch(f"{at}X", f"{at}5FFMUX_OUT", ENTRY, f"{at}X", f"{at}5FF"),
            switch(f"{at}5LUT_O5", f"{at}5FFMUX_OUT", INSIDE, f"{at}5LUT", f"{at}5FF"),
            switch(f"{at}X", f"{at}CY0_OUT", ENTRY, f"{at}X", f"DI{index}"),
            switch(f"{at}5LUT_O5", f"{at}CY0_OUT", INSIDE, f"{at}5LUT", "CARRY4"),
        ]
    return found


@cache
def pin_wire(bel: str, pin: str) -> str | None:
    """The wire on a pin of a cell at a place like `SLICE_X0Y0.AFF`; None for pads and clocks."""
    site, _, name = bel.partition(".")
    if (prefix := site.split("_")[0]) in INVERTIBLE:
        return f"{site}.{pin}{'INV_OUT' if INVERTIBLE[prefix].fullmatch(pin) else ''}"
    return f"{site}.{_slice_wire(name, pin)}" if prefix == "SLICE" else None


def _slice_wire(bel: str, pin: str) -> str:
    at = bel[0]
    if bel == "CARRY4":
        if pin[:-1] in ("S", "DI"):
            return POSITIONS[int(pin[-1])] + ("6LUT_O6" if pin[0] == "S" else "CY0_OUT")
        return {"CIN": "CIN", "CYINIT": "PRECYINIT_OUT"}.get(pin, f"CARRY4_{pin}")
    if bel.endswith("FF"):
        return {
            "D": f"{bel}MUX_OUT",
            "Q": f"{bel}_Q" if "5" in bel else f"{at}Q",
            "CK": "CLKINV_OUT",
        }.get(pin, f"{pin}USEDMUX_OUT")
    if pin[:-1] in ("A", "WA"):
        return (at if pin[0] == "A" else "D") + pin[-1]
    return {
        "CLK": "CLKINV_OUT",
        "WE": "WEMUX_OUT",
        "DI1": "DI" if at == "D" else f"{at}DI1MUX_OUT",
        "DI2": f"{at}X",
    }.get(pin, f"{bel}_{pin}")
