"""Verilog to a netlist of 7-series primitives with Yosys, and that netlist back to Verilog."""

import re
import shutil
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory

from eigenlattice.flow import block_rams, dsp, fanout, resets, shift_registers, tools, workarounds
from eigenlattice.flow.netlist import Netlist
from eigenlattice.flow.process import ToolFailure

HERE = Path(__file__).parent
SYNTHESIS_SECONDS = 3600
SMALLEST_CONTROL_SET = 4
"""A slice's flip-flops share one enable and one reset, so rarer ones are cheaper as logic."""
WIDEST_SUM_IN_LUTS = 8
"""Getting into a carry chain and out again costs as much as two levels of LUTs."""
PREPARE = (
    *("proc", "flatten", "opt_expr", "opt_clean", "opt -keepdc -nodffe -nosdff"),
    *("opt -keepdc", "wreduce", "opt_clean", "wreduce", "peepopt", "opt_clean", "sort"),
)
"""synth_xilinx's own step would strip an operand's low zeros off a product, and so part the product
from its adder before the two can share a DSP48E1. -keepdc prevents that."""
LUT_MAPPING = "+&sweep;&dc2;&dch,-f,-r;&if,-W,600,-t"
"""ABC's script. A wire takes 600 ps, and -t makes every path short, not only the longest."""


def synthesize(verilog: str, top: str, *, pads: bool = False) -> Netlist:
    """The netlist that is placed and routed. With `pads`, it has I/O and clock buffers."""
    netlist = Netlist(_yosys_netlist(verilog, top, pads))
    block_rams.absorb_output_registers(netlist)
    block_rams.speed_up_readers(netlist)
    dsp.absorb_input_registers(netlist)
    dsp.cascade_sums(netlist)
    dsp.drop_unused_signs(netlist)
    shift_registers.fold_delay_lines(netlist)
    netlist.tidy_names()
    resets.speed_up_resets(netlist)
    fanout.clone_carry_luts(netlist)
    fanout.clone_busy_flip_flops(netlist)
    return netlist


def primitive_models(kinds: Iterable[str]) -> str:
    """Verilog that simulates these primitives. Yosys has a model of all but the block RAM."""
    library = tools.require("yosys").path.resolve().parents[1] / "share/yosys/xilinx/cells_sim.v"
    models = _modules(library) | _modules(HERE / "ramb18e1.v")
    return "\n".join(models[kind] for kind in kinds)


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
        f"{synth} -run :prepare",
        *PREPARE,
        workarounds.KEEP_CONSTANT_LOADS,
        f"{synth} -run map_dsp:coarse",
        *workarounds.UNDRIVEN_CHECK,
        f"{synth} -run coarse:map_memory",
        # memory_libmap indexes a whole module again after each memory, so they get their own.
        "submod -hidden -name memories t:$mem_v2",
        "memory_libmap -logic-cost-rom 0.0625 -lib block_ram.txt",
        "setattr -unset logic_block t:$mem_v2",
        "memory_libmap -lib lut_ram.txt",
        "flatten",
        "techmap -map +/xilinx/brams_xc6v_map.v -map +/xilinx/lutrams_xc5v_map.v",
        f"techmap t:$alu r:Y_WIDTH<={WIDEST_SUM_IN_LUTS} %i",
        f"{synth} -run map_ffram:map_ffs",
        f"scratchpad -set abc9.script {LUT_MAPPING}",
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
        for library in ("block_ram.txt", "lut_ram.txt"):
            shutil.copy(HERE / library, folder)
        (folder / "script.ys").write_text("\n".join(script))
        try:
            tools.require("yosys").run("-q", "script.ys", timeout=SYNTHESIS_SECONDS, cwd=folder)
        except ToolFailure as failure:
            workarounds.explain_undriven(failure.output)
            raise
        return (folder / "netlist.json").read_bytes()
