"""The core that a command line names."""

from __future__ import annotations

from argparse import Namespace
from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from eigenlattice import cores
from eigenlattice.folder import output_folder
from eigenlattice.options import input_files, make_options
from eigenlattice.progress import say

if TYPE_CHECKING:
    from eigenlattice.flow.parts import Part
    from eigenlattice.hw.core import Core


class ChosenCore:
    """Checks the options at once, before any folder is touched."""

    def __init__(self, arguments: Namespace) -> None:
        self._arguments, self._definition = arguments, cores.load(arguments.core)
        (self._options,) = make_options(arguments.options, self._definition.options)

    def circuit(self, part: Part | None = None) -> Core:
        return self._definition.circuit(self._definition.parameters(self._options, part))

    def describe(self, circuit: Core) -> dict[str, str]:
        return self._definition.describe(circuit.parameters)

    def folder(self, job: str, *expected: str) -> AbstractContextManager[Path]:
        inputs = input_files(self._options)
        return output_folder(self._arguments.output, job, inputs, expected, say)

    def write_facts(self, folder: Path, circuit: Core, facts: dict[str, Any]) -> None:
        from eigenlattice.report import write_facts

        timing = {
            "latency": circuit.latency,
            "interval": circuit.interval,
            "lanes": circuit.parameters.samples_per_transfer,
        }
        write_facts(folder, {"core": self._arguments.core} | facts | timing)
