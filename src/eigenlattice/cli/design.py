"""`generate` and `synth`."""

from argparse import Namespace

from eigenlattice.cli.chosen import ChosenCore
from eigenlattice.cli.terminal import show
from eigenlattice.hw.export import Export
from eigenlattice.progress import say
from eigenlattice.sources import write_sources


def generate(arguments: Namespace) -> None:
    chosen = ChosenCore(arguments)
    circuit = chosen.circuit()
    export = Export(circuit, arguments.name, axi_lite=arguments.axi_lite)
    with chosen.folder(f"generate {export.name}") as staging:
        write_sources(staging, arguments.core, export, arguments.extras)
    timing = f"latency {circuit.latency} clocks, interval {circuit.interval}"
    verilog = str(arguments.output / f"{export.name}.v")
    show(chosen.describe(circuit) | {"timing": timing, "Verilog": verilog})


def synth(arguments: Namespace) -> None:
    from eigenlattice.flow.implement import measure
    from eigenlattice.flow.parts import find_part

    chosen = ChosenCore(arguments)
    with chosen.folder("implement", "report.json") as staging:
        part = find_part(arguments.part)
        circuit = chosen.circuit(part)
        show(chosen.describe(circuit))
        export = Export(circuit)
        result = measure(export.verilog, export.name, part, staging, seeds=arguments.seeds, say=say)
        write_sources(staging, arguments.core, export)
        chosen.write_facts(staging, circuit, result.report())
    print(*result.summary(), f"Report: {arguments.output / 'report.json'}", sep="\n")
