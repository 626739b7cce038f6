"""`build`, `flash` and `emulate`."""

import shlex
from argparse import Namespace

from eigenlattice.boards.protocol import DEFAULT_BAUD
from eigenlattice.cli.chosen import ChosenCore
from eigenlattice.cli.terminal import show
from eigenlattice.progress import say


def build(arguments: Namespace) -> None:
    from eigenlattice.boards.build import build
    from eigenlattice.boards.platforms import load_board

    chosen = ChosenCore(arguments)
    with chosen.folder("implement", "report.json") as staging:
        board = load_board(arguments.board)
        circuit = chosen.circuit(board.room)
        show(chosen.describe(circuit))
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
        chosen.write_facts(staging, circuit, built.implementation.report() | built.facts)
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

    circuit = ChosenCore(arguments).circuit()
    with emulate(arguments.core, circuit, netlist=arguments.netlist) as board:
        print(f"A simulated board is on {board.port} until Ctrl-C. In another terminal:")
        run = f"eigenlattice run {arguments.core} INPUT --on board --port {board.port} -o out"
        print(f"  {run}", flush=True)
        board.wait()
