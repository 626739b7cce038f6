"""The Python interface: make a core, give it arrays, get arrays back."""

from __future__ import annotations

from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from numpy.typing import ArrayLike

from eigenlattice import cores
from eigenlattice.backends import Backend, open_board, require_backend
from eigenlattice.folder import output_folder
from eigenlattice.golden.device import Device
from eigenlattice.golden.errors import CheckError, InputError
from eigenlattice.golden.formats import Floats
from eigenlattice.golden.parameters import Parameters
from eigenlattice.options import input_files, make_options
from eigenlattice.results import Result
from eigenlattice.runs import Run
from eigenlattice.session import Session
from eigenlattice.table import Table

if TYPE_CHECKING:
    from eigenlattice.hw import core as hw

_ASSUMED_TRANSFERS = 10**6
"""A session's length is unknown, and decides how a netlist is simulated."""


def run(
    core: str,
    data: ArrayLike | Table | dict[str, ArrayLike] | str | PathLike[str],
    *,
    on: Backend = "model",
    columns: Sequence[str | int] = (),
    port: str | None = None,
    baud: int | None = None,
    **options: Any,
) -> Result:
    """The `run` command: size and scale a core for `data`, stream it through, and assess it."""
    chosen = [columns] if isinstance(columns, str | int) else columns
    result = Run(core, data, options, chosen).execute(on, port=port, baud=baud)
    if result.mismatches:
        raise CheckError(result.outcome.summary["check"])
    return result


class Core:
    """One core with its options, which are those of the `generate` command."""

    def __init__(self, core: str, /, **options: Any) -> None:
        self._name, self._definition = core, cores.load(core)
        (chosen,) = make_options(options, self._definition.options)
        self._inputs = input_files(chosen)
        self.parameters: Parameters = self._definition.parameters(chosen)

    def describe(self) -> dict[str, str]:
        """What was chosen, and what it achieves."""
        return self._definition.describe(self.parameters)

    def circuit(self) -> hw.Core:
        """A new Amaranth component, with streams `i` and `o`."""
        return self._definition.circuit(self.parameters)

    def generate(
        self,
        folder: str | PathLike[str],
        name: str = "",
        *,
        axi_lite: bool = False,
        extras: bool = False,
    ) -> Path:
        """Write the files of the `generate` command. Returns the path of the Verilog."""
        from eigenlattice.hw.export import Export
        from eigenlattice.sources import write_sources

        export = Export(self.circuit(), name, axi_lite=axi_lite)
        with output_folder(Path(folder), f"generate {export.name}", self._inputs) as staging:
            write_sources(staging, self._name, export, extras)
        return Path(folder, f"{export.name}.v")

    def open(
        self, on: Backend = "model", *, port: str | None = None, baud: int | None = None
    ) -> Session:
        """Start the core from reset. Use the session in a `with` block, or close it."""
        require_backend(on, port)
        if on == "model":
            return Session(self.parameters.model())
        from eigenlattice.sim.backends import simulate
        from eigenlattice.sim.checked import CheckedDevice

        device: Device
        if port:
            device = open_board(self._name, port, baud)
        else:
            device = simulate(on, self.circuit(), transfers=_ASSUMED_TRANSFERS)
        if device.parameters != self.parameters:
            device.close()
            raise InputError(f"the board on {port} holds {self._name} with other options")
        return Session(CheckedDevice(device))

    def process(self, samples: ArrayLike, on: Backend = "model", *, clip: bool = False) -> Floats:
        """`Session.process`, from reset."""
        with self.open(on) as session:
            return session.process(samples, clip=clip)
