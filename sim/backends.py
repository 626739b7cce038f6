"""The simulated back ends."""

import inspect
from pathlib import Path

from eigenlattice.flow import tools
from eigenlattice.golden.device import Device
from eigenlattice.golden.errors import InputError
from eigenlattice.hw.core import Core
from eigenlattice.hw.export import Export
from eigenlattice.sim.builds import cached_build
from eigenlattice.sim.live import IcarusDevice, VerilatorDevice

SIMULATORS = ("icarus", "verilator", "netlist")


def simulate(on: str, design: Core | Export, waves: Path | None = None) -> Device:
    """The exported Verilog, fresh from reset. `waves` is a VCD file, written on closing."""
    if on not in SIMULATORS:
        raise InputError(f"no simulator {on!r}; choose from {', '.join(SIMULATORS)}")
    export = design if isinstance(design, Export) else Export(design)
    sources = netlist_sources(export.verilog, export.name) if on == "netlist" else [export.verilog]
    device = VerilatorDevice if on == "verilator" else IcarusDevice
    return device(export.core, sources, export.name, waves)


def netlist_sources(verilog: str, top: str) -> list[str]:
    """The text of the synthesised netlist and of its cells' models."""
    from eigenlattice.flow import synthesis

    def build(folder: Path) -> None:
        files = synthesis.simulation_sources(verilog, top, folder)
        (folder / "all.v").write_text("\n".join(file.read_text() for file in files))

    flow = [
        file.read_text() for file in sorted(Path(inspect.getfile(synthesis)).parent.glob("*.py"))
    ]
    ingredients = [verilog, top, tools.require("yosys").version, *flow]
    return [(cached_build("netlist", ingredients, build) / "all.v").read_text()]


def estimated_seconds(on: str, core: Core, transfers: int) -> float:
    """Rough: it tells seconds from minutes."""
    rate = {"icarus": 3e3, "verilator": 1e6, "netlist": 200}[on]
    return transfers * core.interval / rate
