"""The result of a run, and the files that it becomes."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from eigenlattice import cores
from eigenlattice.cores.definition import Outcome
from eigenlattice.folder import output_folder
from eigenlattice.golden.formats import Floats
from eigenlattice.golden.parameters import Parameters

if TYPE_CHECKING:
    from eigenlattice.hw.export import Export

FILES = ("output.csv", "report.json", "report.html", "manifest.json")


@dataclass(frozen=True)
class Result:
    """What a run found, in the units of its input."""

    core: str
    parameters: Parameters = field(repr=False)
    outcome: Outcome = field(repr=False)
    source: str
    sample_rate: float | None = field(repr=False)
    inputs: Sequence[Path] = field(repr=False)
    export: Export | None = field(repr=False)
    """The Verilog that was simulated, if any was."""

    @property
    def output(self) -> Floats:
        """One row for each input sample, as in output.csv."""
        return self.outcome.output.values

    @property
    def names(self) -> tuple[str, ...]:
        """The name of each column of `output`."""
        return self.outcome.output.names

    @property
    def facts(self) -> dict[str, Any]:
        """As in report.json."""
        return self.outcome.facts

    @property
    def warnings(self) -> list[str]:
        return self.outcome.warnings

    @property
    def mismatches(self) -> int:
        return int(self.facts["mismatches"])

    def save(self, folder: str | PathLike[str]) -> None:
        """Write the files of the `run` command."""
        with output_folder(Path(folder), "run", self.inputs, FILES) as staging:
            write_result(staging, self)


def write_result(folder: Path, result: Result, module_name: str = "") -> None:
    from eigenlattice.hw.export import Export
    from eigenlattice.report import write_report
    from eigenlattice.sources import write_sources
    from eigenlattice.weights import write_weights

    definition, outcome = cores.load(result.core), result.outcome
    export = result.export or Export(definition.circuit(result.parameters), module_name)
    write_sources(folder, result.core, export)
    if outcome.weights is not None:
        write_weights(folder / "weights.json", result.core, outcome.weights)
    if outcome.audio is not None and result.sample_rate:
        from eigenlattice.files.audio import write_wav

        write_wav(folder / "output.wav", outcome.audio, result.sample_rate)
    title = f"{result.core} on {result.source}"
    write_report(folder, title, outcome, definition.describe(result.parameters))
