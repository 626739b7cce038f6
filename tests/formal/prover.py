"""Yosys, Z3 and ABC on the Verilog that we export, inside the properties of a .sv file here."""

import os
import shutil
import sys
from pathlib import Path

from eigenlattice.flow import process, tools

SECONDS = 3600


class Proof:
    """`verilog` holds the module `subject`."""

    def __init__(self, folder, properties, verilog, **macros):
        self.folder = folder
        self.yosys = tools.require("yosys")
        (folder / "subject.v").write_text(verilog)
        shutil.copy(Path(__file__).with_name(properties), folder)
        defines = " ".join(f"-D{name}={value}" for name, value in macros.items())
        script = f"""
            read_verilog subject.v; read_verilog -sv -formal {defines} {properties}
            prep -flatten -top proof; memory_map; opt -fast -keepdc; async2sync; dffunmap
            chformal -lower; setundef -zero -init -undriven; opt_clean
            write_smt2 proof.smt2
            chformal -cover -remove; techmap; opt -fast -nodffe -nosdff; aigmap; opt_clean
            write_aiger -zinit proof.aig"""
        (folder / "proof.ys").write_text(script)
        self.yosys.run("-q", "proof.ys", timeout=SECONDS, cwd=folder)

    def run(self, *command):
        """The output, whether the tool is content or not. Z3 is installed beside Python."""
        environment = self.yosys.environment()
        environment["PATH"] = os.pathsep.join(
            [str(Path(sys.executable).parent), environment["PATH"]]
        )
        try:
            return process.run(command, timeout=SECONDS, cwd=self.folder, env=environment)
        except process.ToolFailure as failure:
            return failure.output

    def solver_agrees(self, *options):
        output = self.run(
            "yosys-smtbmc", "-s", "z3", "--unroll", "--noprogress", *options, "proof.smt2"
        )
        assert "Status: " in output, output
        return "Status: PASSED" in output

    def reaches_every_goal(self, clocks):
        return self.solver_agrees("-c", "-t", str(clocks))

    def holds_by_induction(self, clocks):
        """For all time, with Z3: the base case, and the step."""
        return self.solver_agrees("-t", str(clocks)) and self.solver_agrees("-i", "-t", str(clocks))

    def holds_by_reachability(self):
        """For all time, with ABC's PDR, which finds the invariants that induction would need."""
        return self.abc_agrees("pdr", "Property proved")

    def holds_in_every_state(self):
        """For all time, by listing the reachable states as a BDD. PDR is slow on a FIFO."""
        return self.abc_agrees("orpos; &get; &reachy -B 10000000", "proved unreachable")

    def abc_agrees(self, engine, verdict):
        output = self.run("yosys-abc", "-c", f"read proof.aig; fold; strash; scorr; dc2; {engine}")
        assert verdict in output or "was asserted" in output, output
        return verdict in output
