"""nextpnr packs a netlist, we place and route it, and nextpnr finishes it and writes it out."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from threading import Event

from eigenlattice.flow import tools, workarounds
from eigenlattice.flow.constraints import Pin, xdc
from eigenlattice.flow.database import Database
from eigenlattice.flow.graph import TimingGraph
from eigenlattice.flow.interconnect import load_interconnect
from eigenlattice.flow.netlist import Netlist
from eigenlattice.flow.placement.binding import bind
from eigenlattice.flow.placement.blocks import Packing
from eigenlattice.flow.placement.fabric import Fabric
from eigenlattice.flow.placement.placer import Placer
from eigenlattice.flow.routing import router
from eigenlattice.flow.timing import TimedPath, Timing, time_design

PROGRAM = "nextpnr-himbaechel-xilinx"
SDF, ROUTED, FASM, LOG = "design.sdf", "routed.json", "design.fasm", "nextpnr.log"
PACK_SCRIPT = """
ctx.pack()
for _, cell in ctx.cells:
    if cell.bel is None and cell.type in ("BUFGCTRL", "PLLE2_ADV_PLLE2_ADV"):
        free = (b for b in ctx.getBels() if ctx.getBelType(b) == cell.type and ctx.checkBelAvail(b))
        ctx.bindBel(next(free), cell, STRENGTH_LOCKED)
    if cell.bel is not None:
        cell.setAttr("NEXTPNR_BEL", cell.bel)
    elif cell.type == "PAD":
        cell.setAttr("NEXTPNR_BEL", cell.attrs["BEL"])
"""
"""Packing places pads, and clock cells that have a dedicated route, but does not write it down."""
SETTINGS = {
    "synth": "1",  # or nextpnr adds I/O buffers again
    "router2/bbMargin/x": "8",  # a PLL's LOCKED must go this far round the clock column
    "router2/bbMargin/y": "8",
}
SPARE = 1.02
"""The router aims this far above a goal, since nextpnr's routes add load to some of its own."""


@dataclass(frozen=True)
class Routing:
    seed: int
    folder: Path
    """Holds the SDF, the routed netlist and the FASM."""
    timing: Timing

    @property
    def paths(self) -> list[TimedPath]:
        return self.timing.paths

    @property
    def fmax_mhz(self) -> float:
        return self.paths[0].mhz


class PackedDesign:
    """A design that is ready to be placed and routed with any number of seeds."""

    def __init__(
        self,
        netlist: Netlist,
        pins: Mapping[str, Pin],
        database: Database,
        scratch: Path,
        goal_mhz: float = math.inf,
    ) -> None:
        self._goal = 1e6 / (SPARE * goal_mhz)
        self.database, self.scratch = database, scratch
        self.timeout = 300 + len(netlist.cells) / 20
        self._interconnect, self._timings = load_interconnect(database), database.folder / "timings"
        netlist.write(scratch / "netlist.json")
        (scratch / "pins.xdc").write_text(xdc(netlist, pins, database))
        (scratch / "pack.py").write_text(PACK_SCRIPT)
        self.run_nextpnr(
            "--json netlist.json -o xdc=pins.xdc --run pack.py --write packed.json", scratch
        )
        self.packed = (scratch / "packed.json").read_bytes()
        packed = Netlist(self.packed)
        graph = TimingGraph(packed, self._timings)
        self.placer = Placer(Packing(packed), graph, Fabric(database))

    def place(self, seed: int, cancel: Event) -> Netlist:
        placed = Netlist(self.packed)
        bind(placed, self.placer.packing, self.placer.place(seed, cancel, self._goal))
        return placed

    def route(self, seed: int, cancel: Event) -> Routing:
        folder = self.scratch / f"seed{seed}"
        folder.mkdir(exist_ok=True)
        placed = self.place(seed, cancel)
        graph = TimingGraph(placed, self._timings, self._interconnect.is_slicem)
        router.route(placed, graph, self._interconnect, self._goal, cancel)
        workarounds.close_spare_exits(placed)
        placed.module["settings"] = SETTINGS
        placed.write(folder / "placed.json")
        log = self.run_nextpnr(
            f"--json placed.json --no-pack --no-place --seed {seed} --timing-allow-fail"
            f" --no-tmdriv"
            f" --write {ROUTED} --sdf {SDF} -o fasm={FASM} -l {LOG}",
            folder,
            cancel,
        )
        workarounds.check_router_log(log)
        routed = Netlist((folder / ROUTED).read_bytes())
        workarounds.audit_luts(routed)
        timing = time_design(routed, folder / SDF, self.database)
        if timing.hold_slack_ns < 0:
            raise workarounds.BadRouting(f"a hold time is missed by {-timing.hold_slack_ns:.3f} ns")
        return Routing(seed, folder, timing)

    def run_nextpnr(self, options: str, folder: Path, cancel: Event | None = None) -> str:
        device = ["--device", self.database.part.name, "--chipdb", str(self.database.chip)]
        return tools.require(PROGRAM).run(
            *device, *options.split(), timeout=self.timeout, cwd=folder, cancel=cancel
        )
