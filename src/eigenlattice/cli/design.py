"""`generate` and `synth`."""

from argparse import Namespace

from eigenlattice import cores
from eigenlattice.cli.terminal import show
from eigenlattice.folder import output_folder
from eigenlattice.hw.export import Export
from eigenlattice.options import input_files, make_options
from eigenlattice.progress import say
from eigenlattice.sources import timing_facts, write_sources


def generate(arguments: Namespace) -> None:
    definition = cores.load(arguments.core)
    (options,) = make_options(arguments.options, definition.options)
    parameters = definition.parameters(options)
    circuit = definition.circuit(parameters)
    export = Export(circuit, arguments.name, axi_lite=arguments.axi_lite)
    job = f"generate {export.name}"
    with output_folder(arguments.output, job, input_files(options), say=say) as staging:
        write_sources(staging, arguments.core, export, arguments.extras)
    timing = f"latency {circuit.latency} clocks, interval {circuit.interval}"
    verilog = str(arguments.output / f"{export.name}.v")
    show(definition.describe(parameters) | {"timing": timing, "Verilog": verilog})


def synth(arguments: Namespace) -> None:
    from eigenlattice.flow.implement import measure
    from eigenlattice.flow.parts import find_part
    from eigenlattice.report import write_facts

    definition = cores.load(arguments.core)
    (options,) = make_options(arguments.options, definition.options)
    inputs = input_files(options)
    with output_folder(arguments.output, "implement", inputs, ["report.json"], say) as staging:
        part = find_part(arguments.part)
        parameters = definition.parameters(options, part)
        show(definition.describe(parameters))
        export = Export(definition.circuit(parameters))
        result = measure(export.verilog, export.name, part, staging, seeds=arguments.seeds, say=say)
        write_sources(staging, arguments.core, export)
        write_facts(staging, {"core": arguments.core} | result.report() | timing_facts(export.core))
    print(*result.summary(), f"Report: {arguments.output / 'report.json'}", sep="\n")
