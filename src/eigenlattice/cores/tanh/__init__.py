"""The `tanh` core, as the commands and the Python API see it."""

from __future__ import annotations

from collections.abc import Callable
from decimal import ROUND_CEILING, Context
from pathlib import Path
from typing import TYPE_CHECKING, Any

from eigenlattice.cores.definition import CoreDefinition
from eigenlattice.cores.tanh.options import TanhOptions, TanhRunOptions

if TYPE_CHECKING:
    from eigenlattice.cores.definition import Job
    from eigenlattice.flow.parts import Part
    from eigenlattice.golden.parameters import Parameters
    from eigenlattice.golden.tanh.parameters import TanhParameters
    from eigenlattice.hw.core import Core
    from eigenlattice.table import Table


class TanhDefinition(CoreDefinition):
    options = TanhOptions
    run_options = TanhRunOptions

    def parameters(self, options: TanhOptions, part: Part | None = None) -> TanhParameters:
        from eigenlattice.cores.tanh.design import design

        return design(options)

    def restore(self, kind: str, values: dict[str, Any]) -> TanhParameters:
        from eigenlattice.golden.tanh.parameters import TanhParameters

        return TanhParameters.from_dict(values)

    def circuit(self, parameters: TanhParameters) -> Core:
        from eigenlattice.hw.tanh.core import Tanh

        return Tanh(parameters)

    def job(
        self,
        table: Table,
        options: TanhOptions,
        run_options: TanhRunOptions,
        read: Callable[[Path], Table],
        loaded: Parameters | None = None,
    ) -> Job:
        from eigenlattice.cores.tanh.job import TanhJob

        return TanhJob(table, options, loaded)

    def describe(self, parameters: TanhParameters) -> dict[str, str]:
        table, lanes = parameters.table, parameters.lanes
        rom = table.rom(lanes)
        counts = {"RAMB18E1": rom.block_rams, "DSP48E1": table.dsps(lanes)}
        blocks = " and ".join(f"{count} {name}" for name, count in counts.items() if count)
        # A bound is rounded up, so that it is still one.
        error = float(Context(3, ROUND_CEILING).create_decimal(parameters.max_error))
        return {
            "function": f"{parameters.formula}, {parameters.input_format} to "
            f"{parameters.output_format}, {lanes} a clock",
            "design": f"{parameters.method}, {rom.entries} entries in {rom.bytes} bytes: "
            f"{blocks or 'logic only'}",
            "max error": f"{error:.3g}, measured on all "
            f"{1 << parameters.input_format.bits:,} input codes",
        }


DEFINITION = TanhDefinition()
