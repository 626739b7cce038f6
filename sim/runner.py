"""The one way to run a cocotb bench on Icarus: cocotb-test, in a process of its own.

cocotb-test takes over signals and logging, which a caller must not lose.
"""

import json
import shutil
import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path


def cocotb_command(
    bench: str, top: str, sources: Sequence[Path], defines: Mapping[str, object] | None = None
) -> list[str]:
    """Runs the Python module `bench` in the working folder, with Icarus on PATH."""
    options = {
        "module": bench,
        "toplevel": top,
        "verilog_sources": [str(source) for source in sources],
        "defines": [f"{name}={value}" for name, value in (defines or {}).items()],
    }
    return [sys.executable, "-P", __file__, json.dumps(options)]


def _main() -> None:
    from cocotb_test.simulator import Icarus
    from find_libpython import find_libpython

    if not find_libpython():
        sys.exit("cocotb needs libpython, which this Python lacks; install it, or use Verilator")

    class SharedConsole(Icarus):
        def execute(self, commands: list[list[str]]) -> None:
            """The bench talks to our caller directly."""
            for command in commands:
                if status := subprocess.call(command, cwd=self.work_dir, env=self.env):
                    sys.exit(f"{command[0]} ended with status {status}")

    options = json.loads(sys.argv[1])
    compiler = Path(shutil.which("iverilog") or "").resolve()
    if " " in str(compiler):  # It gives a shell the paths of its passes unquoted.
        Path("ivl").symlink_to(compiler.parents[1] / "lib/ivl")
        options["compile_args"] = ["-B", "ivl"]
    SharedConsole(**options, sim_build=".", waves=False, timescale="1ns/1ps", seed=1).run()


if __name__ == "__main__":
    _main()
