"""`run` and `reproduce`."""

from argparse import Namespace
from importlib import import_module
from pathlib import Path

from eigenlattice.cli.terminal import show
from eigenlattice.cores.definition import Outcome
from eigenlattice.folder import output_folder
from eigenlattice.golden.errors import CheckError
from eigenlattice.hw.verilog import checked_name
from eigenlattice.progress import say
from eigenlattice.reproduce import EXPERIMENTS
from eigenlattice.results import FILES, write_result
from eigenlattice.runs import Run


def run(arguments: Namespace) -> None:
    if arguments.name:
        checked_name(arguments.name)  # Now, and not after a long simulation.
    job = Run(arguments.core, arguments.input, arguments.options, arguments.columns)
    with output_folder(arguments.output, "run", job.inputs, FILES, say) as staging:
        result = job.execute(
            arguments.on,
            port=arguments.port,
            baud=arguments.baud,
            waves=staging / "waves.vcd" if arguments.waves else None,
            module_name=arguments.name,
            verbose=True,
        )
        write_result(staging, result, arguments.name)
    _conclude(result.outcome, arguments.output)


def reproduce(arguments: Namespace) -> None:
    from eigenlattice.report import write_report

    with output_folder(arguments.output, "run", expected=FILES, say=say) as staging:
        say("Running the experiments; this can take a minute.")
        outcome = import_module(f"eigenlattice.reproduce.{arguments.experiment}").reproduce()
        write_report(staging, EXPERIMENTS[arguments.experiment], outcome)
    _conclude(outcome, arguments.output)


def _conclude(outcome: Outcome, folder: Path) -> None:
    show(outcome.summary | {"report": str(folder / "report.html")}, outcome.warnings)
    if mismatches := outcome.facts.get("mismatches"):
        raise CheckError(f"the hardware differs from its model in {mismatches:,} values")
