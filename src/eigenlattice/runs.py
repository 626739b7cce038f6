"""The main job: a data set through a core, on any back end, checked against the model."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from eigenlattice import cores
from eigenlattice.backends import Backend, open_board, require_backend
from eigenlattice.cores.definition import Outcome
from eigenlattice.files import read_table
from eigenlattice.files.arrays import table_of
from eigenlattice.files.sheet import abridged
from eigenlattice.folder import output_folder
from eigenlattice.golden.formats import Floats
from eigenlattice.golden.parameters import Parameters
from eigenlattice.options import input_files, make_options
from eigenlattice.progress import CountedDevice, progress_bar, say
from eigenlattice.table import Table

if TYPE_CHECKING:
    from eigenlattice.hw.core import Core
    from eigenlattice.sim.checked import CheckedDevice

FILES = ("output.csv", "report.json", "report.html", "manifest.json")
_LONG_SECONDS = 60


@dataclass(frozen=True)
class Result:
    """What a run found, in the units of its input."""

    core: str
    parameters: Parameters = field(repr=False)
    outcome: Outcome = field(repr=False)
    source: str
    sample_rate: float | None = field(repr=False)
    inputs: Sequence[Path] = field(repr=False)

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


class Run:
    """One run's choices, checked before any work is done."""

    def __init__(
        self,
        core: str,
        data: Any,
        values: dict[str, Any],
        columns: Sequence[str | int],
    ) -> None:
        self._core, self._data, self._columns = core, data, columns
        self._definition = definition = cores.load(core)
        self._options = make_options(values, definition.options, definition.run_options)
        self._path = Path(data) if isinstance(data, str | PathLike) else None
        self.inputs = [self._path] * bool(self._path) + input_files(*self._options)

    def execute(
        self,
        on: Backend,
        *,
        port: str | None = None,
        baud: int | None = None,
        waves: Path | None = None,
        verbose: bool = False,
    ) -> Result:
        require_backend(on, port, waves)
        table = self._read(self._path or self._data)
        with ExitStack() as stack:
            board = stack.enter_context(open_board(self._core, port, baud)) if port else None
            loaded = board.parameters if board else None
            options, run_options = self._options
            job = self._definition.job(table, options, run_options, self._read, loaded)
            bar = progress_bar(on, job.transfers, verbose)
            if on == "model":
                outcome = job.run(CountedDevice(job.parameters.model(), stack.enter_context(bar)))
                facts, checked = {"mismatches": 0}, "ran on the integer model; no hardware was run"
            else:
                from eigenlattice.sim.backends import simulate
                from eigenlattice.sim.checked import CheckedDevice

                device = board
                if not device:
                    circuit = self._definition.circuit(job.parameters)
                    if verbose:
                        _warn_if_slow(on, circuit, job.transfers)
                    device = stack.enter_context(simulate(on, circuit, waves))
                checker = CheckedDevice(device, stack.enter_context(bar))
                outcome = job.run(checker)
                facts, checked = _verdict(on, checker)
                if board:
                    facts["board"] = board.facts()
                    outcome.summary["board"] = _board_summary(facts["board"], table)
        source = self._path.name if self._path else "an array"
        outcome.summary = _input_summary(table) | outcome.summary | {"check": checked}
        outcome.facts = (
            facts
            | {"core": self._core, "backend": on, "input": source, "rows": len(table.values)}
            | {"columns": table.names, "left_out": table.left_out}
            | outcome.facts
        )
        return Result(self._core, job.parameters, outcome, source, table.sample_rate, self.inputs)

    def _read(self, data: Any) -> Table:
        extra = self._definition.columns(self._options[1])
        reader = read_table if isinstance(data, Path) else table_of
        return reader(data, self._columns, extra)


def write_result(folder: Path, result: Result, module_name: str = "") -> None:
    from eigenlattice.hw.export import Export
    from eigenlattice.report import write_report
    from eigenlattice.sources import write_sources
    from eigenlattice.weights import write_weights

    definition, outcome = cores.load(result.core), result.outcome
    write_sources(folder, result.core, Export(definition.circuit(result.parameters), module_name))
    if outcome.weights is not None:
        write_weights(folder / "weights.json", result.core, outcome.weights)
    if outcome.audio is not None and result.sample_rate:
        from eigenlattice.files.audio import write_wav

        write_wav(folder / "output.wav", outcome.audio, result.sample_rate)
    title = f"{result.core} on {result.source}"
    write_report(folder, title, outcome, definition.describe(result.parameters))


def _warn_if_slow(on: str, circuit: Core, transfers: int) -> None:
    from eigenlattice.sim.backends import estimated_seconds

    seconds = estimated_seconds(on, circuit, transfers)
    if seconds >= _LONG_SECONDS:
        faster = "--on model skips the Verilog and is quicker still"
        if (verilator := estimated_seconds("verilator", circuit, transfers)) < seconds / 2:
            faster = f"--on verilator gives the same result in about {_spoken(verilator)}"
        say(f"{transfers:,} samples will take about {_spoken(seconds)} on {on}; {faster}.")


def _spoken(seconds: float) -> str:
    if seconds < 90:
        return f"{max(seconds, 2):.0f} seconds"
    return f"{seconds / 60:.0f} minutes" if seconds < 5400 else f"{seconds / 3600:.0f} hours"


def _verdict(on: str, checker: CheckedDevice) -> tuple[dict[str, Any], str]:
    facts = {"mismatches": checker.mismatches, "compared": checker.compared}
    text = (
        f"{checker.mismatches:,} mismatches with the model in {checker.compared:,} values on {on}"
    )
    return facts, text + (f"; first: {checker.first_mismatch}" if checker.mismatches else "")


def _board_summary(facts: dict[str, Any], table: Table) -> str:
    text = (
        "{transfers:,} transfers in {cycles:,} clocks at {clock_mhz:g} MHz on {name}; "
        "{retries} retries"
    )
    if len(table.values) > facts["replay_rows"]:
        text += "; only {replay_rows:,} rows fit in block RAM, so every epoch crossed the link"
    return text.format_map(facts)


def _input_summary(table: Table) -> dict[str, str]:
    rate = f" at {table.sample_rate:g} Hz" if table.sample_rate else ""
    summary = {"input": f"{len(table.values):,} rows{rate} of {abridged(table.names, 8)}"}
    return summary | ({"left out": abridged(table.left_out)} if table.left_out else {})
