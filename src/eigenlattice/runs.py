"""The main job: a data set through a core, on any back end, checked against the model."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import ExitStack
from os import PathLike, fsencode
from pathlib import Path
from typing import TYPE_CHECKING, Any

from eigenlattice import cores
from eigenlattice.backends import Backend, open_board, require_backend
from eigenlattice.cores.definition import Job, Outcome
from eigenlattice.files import read_table
from eigenlattice.files.arrays import table_of
from eigenlattice.files.sheet import abridged
from eigenlattice.golden.device import Device
from eigenlattice.options import input_files, make_options
from eigenlattice.progress import CountedDevice, progress_bar, say
from eigenlattice.results import Result
from eigenlattice.table import Table

if TYPE_CHECKING:
    from eigenlattice.hw.export import Export

_LONG_SECONDS = 60
_FEW_COLUMNS = 16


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
        self.inputs = ([self._path] if self._path else []) + input_files(*self._options)

    def execute(
        self,
        on: Backend,
        *,
        port: str | None = None,
        baud: int | None = None,
        waves: Path | None = None,
        module_name: str = "",
        verbose: bool = False,
    ) -> Result:
        require_backend(on, port, waves)
        table = self._read(self._path or self._data)
        export = None
        with ExitStack() as stack:
            board = stack.enter_context(open_board(self._core, port, baud)) if port else None
            loaded = board.parameters if board else None
            options, run_options = self._options
            job = self._definition.job(table, options, run_options, self._read, loaded)
            if board:
                outcome = _run_checked(job, board, on, verbose)
                _note_board(outcome, board.facts(), table)
            elif on == "model":
                outcome = _run_model(job, verbose)
            else:
                from eigenlattice.hw.export import Export
                from eigenlattice.sim.backends import simulate

                export = Export(self._definition.circuit(job.parameters), module_name)
                if verbose:
                    _warn_if_slow(on, export, job.transfers)
                simulator = stack.enter_context(simulate(on, export, waves, job.transfers))
                outcome = _run_checked(job, simulator, on, verbose)
        source = fsencode(self._path.name).decode(errors="replace") if self._path else "an array"
        _note_input(outcome, table)
        outcome.facts = {"core": self._core, "backend": on, "input": source} | outcome.facts
        return Result(
            self._core, job.parameters, outcome, source, table.sample_rate, self.inputs, export
        )

    def _read(self, data: Any) -> Table:
        extra = self._definition.columns(*self._options)
        reader = read_table if isinstance(data, Path) else table_of
        return reader(data, self._columns, extra)


def _run_model(job: Job, verbose: bool) -> Outcome:
    with progress_bar("model", job.transfers, verbose) as progress:
        outcome = job.run(CountedDevice(job.parameters.model(), progress))
    outcome.facts = {"mismatches": 0, "compared": 0} | outcome.facts
    outcome.summary["check"] = "none: this is the integer model, which the hardware is held to"
    return outcome


def _run_checked(job: Job, device: Device, on: str, verbose: bool) -> Outcome:
    from eigenlattice.sim.checked import CheckedDevice

    with progress_bar(on, job.transfers, verbose) as progress:
        checked = CheckedDevice(device, progress)
        outcome = job.run(checked)
    outcome.facts = {"mismatches": checked.mismatches, "compared": checked.compared} | outcome.facts
    first = f"; {checked.first_mismatch}" if checked.mismatches else ""
    outcome.summary["check"] = (
        f"{checked.mismatches:,} mismatches between {on} and the model in {checked.compared:,} "
        f"values{first}"
    )
    return outcome


def _warn_if_slow(on: str, export: Export, transfers: int) -> None:
    from eigenlattice.sim.backends import estimated_seconds

    seconds = estimated_seconds(on, export, transfers)
    if seconds >= _LONG_SECONDS:
        faster = "--on model skips the Verilog and is quicker still"
        if (verilator := estimated_seconds("verilator", export, transfers)) < seconds / 2:
            faster = f"--on verilator gives the same result in about {_spoken(verilator)}"
        say(f"{transfers:,} samples will take about {_spoken(seconds)} on {on}; {faster}.")


def _spoken(seconds: float) -> str:
    if seconds < 90:
        return f"{max(seconds, 2):.0f} seconds"
    return f"{seconds / 60:.0f} minutes" if seconds < 5400 else f"{seconds / 3600:.0f} hours"


def _note_board(outcome: Outcome, facts: dict[str, Any], table: Table) -> None:
    text = (
        "{transfers:,} transfers in {cycles:,} clocks at {clock_mhz:g} MHz on {name}; "
        "{retries} retries"
    )
    if len(table.values) > facts["replay_rows"]:
        text += "; only {replay_rows:,} rows fit in block RAM, so every epoch crossed the link"
    outcome.facts["board"], outcome.summary["board"] = facts, text.format_map(facts)


def _note_input(outcome: Outcome, table: Table) -> None:
    rows = len(table.values)
    rate = f" at {table.sample_rate:g} Hz" if table.sample_rate else ""
    summary = {"input": f"{rows:,} rows{rate} of {abridged(table.names, 8)}"}
    if table.left_out:
        summary["left out"] = abridged(table.left_out)
    if len(table.names) > max(rows, _FEW_COLUMNS):
        outcome.warnings.append("Each row is one sample: do these data need transposing?")
    outcome.summary = summary | outcome.summary
    facts = {"rows": rows, "columns": table.names, "left_out": table.left_out}
    outcome.facts = facts | outcome.facts
