"""Verilog to a netlist of 7-series primitives with Yosys, and that netlist back to Verilog."""

import re
import shutil
from functools import lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory

from eigenlattice.flow import tools
from eigenlattice.flow.fanout import clone_busy_flip_flops
from eigenlattice.flow.netlist import Netlist

HERE = Path(__file__).parent
SYNTHESIS_SECONDS = 3600
SMALLEST_CONTROL_SET = 4
"""A slice's flip-flops share one enable and one reset, so rarer ones are cheaper as logic."""


def synthesize(verilog: str, top: str, *, pads: bool = False) -> Netlist:
    """The netlist that is placed and routed. With `pads`, it has I/O and clock buffers."""
    netlist = Netlist(_yosys_netlist(verilog, top, pads))
    netlist.tidy_names()
    clone_busy_flip_flops(netlist)
    return netlist


def simulation_sources(verilog: str, top: str, folder: Path) -> list[Path]:
    """Write the synthesised netlist as Verilog, and a model of each primitive in it."""
    netlist = synthesize(verilog, top)
    folder.mkdir(parents=True, exist_ok=True)
    netlist.write(folder / "netlist.json")
    _yosys(["read_json netlist.json", "write_verilog -noattr netlist.v"], folder)
    library = tools.require("yosys").path.resolve().parents[1] / "share/yosys/xilinx/cells_sim.v"
    models = _modules(library) | _modules(HERE / "ramb18e1.v")
    (folder / "primitives.v").write_text("\n".join(models[kind] for kind in netlist.counts()))
    return [folder / "netlist.v", folder / "primitives.v"]


def _modules(file: Path) -> dict[str, str]:
    found = re.finditer(r"^module (\w+).*?^endmodule\n", file.read_text(), re.DOTALL | re.MULTILINE)
    return {module[1]: module[0] for module in found}


@lru_cache(maxsize=2)
def _yosys_netlist(verilog: str, top: str, pads: bool) -> bytes:
    synth = f"synth_xilinx -family xc7 -top {top} -flatten -abc9 -nosrl -nolutram -nowidelut"
    if not pads:
        synth += " -noiopad -noclkbuf"
    script = [
        "read_verilog design.v",
        f"{synth} -run :map_memory",
        "memory_libmap -logic-cost-rom 0.0625 -lib block_ram.txt",
        "techmap -map +/xilinx/brams_xc6v_map.v",
        f"{synth} -run map_ffram:map_ffs",
        "dfflegalize -cell $_SDFFE_?P?P_ 01 -cell $_DFFE_?P?P_ 01 -cell $_DLATCH_?P?_ 01"
        f" -mince {SMALLEST_CONTROL_SET} -minsrst {SMALLEST_CONTROL_SET}",
        f"{synth} -run map_ffs:check",
        "setundef -zero -undriven -params",
        "clean",
        f"json -o netlist.json {top}",
    ]
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        (folder / "design.v").write_text(verilog)
        shutil.copy(HERE / "block_ram.txt", folder)
        _yosys(script, folder)
        return (folder / "netlist.json").read_bytes()


def _yosys(script: list[str], folder: Path) -> None:
    tools.require("yosys").run("-q", "-p", "; ".join(script), timeout=SYNTHESIS_SECONDS, cwd=folder)
