"""The Python interface: make a core, give it arrays, get arrays back."""

from __future__ import annotations

import math
from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import ArrayLike

from eigenlattice import cores
from eigenlattice.backends import Backend, open_board, require_backend
from eigenlattice.files.arrays import as_array
from eigenlattice.folder import output_folder
from eigenlattice.golden.device import Device
from eigenlattice.golden.errors import CheckError, InputError
from eigenlattice.golden.formats import Codes, Floats, column_formats
from eigenlattice.golden.parameters import Parameters
from eigenlattice.options import input_files, make_options
from eigenlattice.results import Result
from eigenlattice.runs import Run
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


class Session:
    """A running core, whose state carries over between calls.

    Hardware is compared with the model at every call, and a difference raises `CheckError`.
    """

    def __init__(self, device: Device) -> None:
        self._device = device
        self._parameters = parameters = device.parameters
        self._inputs = column_formats(parameters.input_fields)
        self._output_steps = np.array([f.step for f in column_formats(parameters.output_fields)])

    def process(self, samples: ArrayLike, *, clip: bool = False) -> Floats:
        """One output row for each row of `samples`, both at the scale of the core's ports.

        With several channels, a row holds one sample of each. Values beyond the input format are
        held at its limits if the core is flat there or `clip` asks for it, and else refused.
        """
        values = _real(samples)
        lanes, channels = self._parameters.samples_per_transfer, self._parameters.stream_channels
        width = len(self._inputs) // lanes * channels
        if values.ndim == 0 or math.prod(values.shape[1:]) != width:
            raise InputError(f"samples must have the shape (rows, {width}), not {values.shape}")
        rows, output_width = len(values), len(self._output_steps) // lanes * channels
        outputs = np.empty((0, output_width))
        if rows:
            flat = values.ravel()
            if spare := -flat.size % len(self._inputs):  # Only cores without state have lanes.
                flat = np.pad(flat, (0, spare))
            codes = self._quantised(flat.reshape(-1, len(self._inputs)), clip)
            outputs = (self._device.stream(codes) * self._output_steps).reshape(-1, output_width)
            self._check()
        return outputs[:rows, 0] if values.ndim == output_width == 1 else outputs[:rows]

    def read(self, register: str) -> Floats | Codes:
        """A register's values: scaled if it has a fixed-point format, else whole numbers."""
        codes = self._device.read(register)
        self._check()
        format = self._parameters.registers[register].format
        return format.to_float(codes) if format else codes

    def write(self, register: str, values: ArrayLike = 1) -> None:
        """Set a register, with values as `read` gives them, or give a command."""
        format = self._parameters.registers[register].format
        codes = np.rint(_real(values) / format.step) if format else _real(values)
        if not (abs(codes) < 2.0**63).all() or (codes % 1).any():
            raise InputError(f"register {register} cannot hold {values!s}")
        self._device.write(register, codes.astype(np.int64))

    def reset(self) -> None:
        self._device.reset()

    def close(self) -> None:
        self._device.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _quantised(self, values: Floats, clip: bool) -> Codes:
        codes = np.empty(values.shape, np.int64)
        start = 0
        for field in self._parameters.input_fields:
            columns = slice(start, start := start + field.count)
            peak = max(-values[:, columns].min(), values[:, columns].max())
            limit = -field.format.lowest * field.format.step
            if not np.isfinite(peak):
                raise InputError("samples must be finite, without NaN")
            if peak > limit and not (clip or self._parameters.clips_input):
                raise InputError(
                    f"{field.name} is {field.format} and ends at +-{limit:g}, but reaches {peak:g} "
                    "here; scale the samples, pass clip=True, or let eigenlattice.run scale them"
                )
            codes[:, columns] = field.format.quantise(values[:, columns])
        return codes

    def _check(self) -> None:
        if mismatch := getattr(self._device, "first_mismatch", None):
            raise CheckError(f"the hardware differs from its model: {mismatch}")


def _real(values: ArrayLike) -> Floats:
    array = as_array(values)
    if array.dtype.kind not in "biuf":
        raise InputError(f"values must be real numbers, not {array.dtype}")
    return array.astype(np.float64, copy=False)
