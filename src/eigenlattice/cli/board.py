"""`build`, `flash` and `emulate`."""

import shlex
from argparse import Namespace

from eigenlattice import cores
from eigenlattice.boards.protocol import DEFAULT_BAUD
from eigenlattice.cli.terminal import show
from eigenlattice.folder import output_folder
from eigenlattice.options import input_files, make_options
from eigenlattice.progress import say


def build(arguments: Namespace) -> None:
    from eigenlattice.boards.build import build
    from eigenlattice.boards.platforms import load_board
    from eigenlattice.report import write_facts
    from eigenlattice.sources import timing_facts

    definition = cores.load(arguments.core)
    (options,) = make_options(arguments.options, definition.options)
    inputs = input_files(options)
    with output_folder(arguments.output, "implement", inputs, ["report.json"], say) as staging:
        board = load_board(arguments.board)
        parameters = definition.parameters(options, board.room)
        show(definition.describe(parameters))
        circuit = definition.circuit(parameters)
        built = build(
            arguments.core,
            circuit,
            board,
            staging,
            clock_mhz=arguments.clock,
            baud=arguments.baud or DEFAULT_BAUD,
            replay_rows=arguments.replay_rows,
            say=say,
        )
        facts = built.implementation.report() | built.facts | timing_facts(circuit)
        write_facts(staging, {"core": arguments.core} | facts)
    print(*built.implementation.summary(), built.summary, sep="\n")
    print("Next:", shlex.join(["eigenlattice", "flash", str(arguments.output)]))


def flash(arguments: Namespace) -> None:
    from eigenlattice.boards.flash import flash

    folder, dry_run = arguments.folder, arguments.dry_run
    command = flash(folder, spi=arguments.spi, dry_run=dry_run, cable=arguments.cable)
    print(shlex.join(command), flush=True)
    if arguments.port and not dry_run:
        from eigenlattice.selftest import self_test

        print(self_test(folder, arguments.port))


def emulate(arguments: Namespace) -> None:
    from eigenlattice.emulator import emulate

    definition = cores.load(arguments.core)
    (options,) = make_options(arguments.options, definition.options)
    circuit = definition.circuit(definition.parameters(options))
    with emulate(arguments.core, circuit, netlist=arguments.netlist) as board:
        print(f"A simulated board is on {board.port} until Ctrl-C. In another terminal:")
        run = f"eigenlattice run {arguments.core} INPUT --on board --port {board.port} -o out"
        print(f"  {run}", flush=True)
        board.wait()
