"""The commands and their options. Nothing slow is imported until a core is named."""

import argparse
import dataclasses
import math
import re
from collections.abc import Sequence
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Any, Literal, NoReturn, get_args, get_origin

import eigenlattice
from eigenlattice import cores
from eigenlattice.backends import BACKENDS
from eigenlattice.golden.errors import InputError
from eigenlattice.options import is_spelled, option_types
from eigenlattice.reproduce import EXPERIMENTS

_CORE_PREFIX = "core."
_METAVARS = {int: "N", float: "X", Path: "FILE", str: "TEXT"}


class _Parser(argparse.ArgumentParser):
    def __init__(self, **settings: Any) -> None:
        layout = partial(argparse.HelpFormatter, max_help_position=28)
        super().__init__(allow_abbrev=False, formatter_class=layout, **settings)
        self._negative_number_matcher = re.compile(r"-\.?\d")  # Also -1e-3 and -0.5,0.2.

    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message} (see {self.prog} --help)")


def parse(words: Sequence[str]) -> argparse.Namespace:
    """`handler` names the command's function, and `options` holds the core's options as typed."""
    parser = _Parser(
        prog="eigenlattice",
        description="Adaptive signal-processing cores for Xilinx 7-series FPGAs.",
        epilog="Start with: eigenlattice run eigenfilter recording.csv --components 3 -o out",
    )
    version = eigenlattice.__version__ if "--version" in words else ""  # It takes 40 ms to find.
    parser.add_argument("--version", action="version", version=f"%(prog)s {version}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name, (handler, summary, add_arguments) in _COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=summary)
        command.set_defaults(handler=handler)
        if name in words[:1]:
            add_arguments(command, words)
    arguments = parser.parse_args(words or ["--help"])
    arguments.options = {
        name.removeprefix(_CORE_PREFIX): _typed(value)
        for name, value in vars(arguments).items()
        if name.startswith(_CORE_PREFIX)
    }
    return arguments


def _typed(value: object) -> object:
    return ",".join(value) if isinstance(value, list) else value


def _add_core(parser: _Parser, words: Sequence[str], *, running: bool = False) -> None:
    parser.usage = f"%(prog)s CORE{' INPUT' * running} [options]"
    parser.add_argument("core", metavar="CORE", choices=cores.CORES, help=", ".join(cores.CORES))
    # In `-o tanh lattice`, the first name is an option's value.
    named = [(before[:1] == "-", word) for before, word in pairwise(words) if word in cores.CORES]
    _, name = min(named, key=lambda pair: pair[0], default=(False, None))
    if name is None:
        parser.epilog = f"For a core's own options: {parser.prog} CORE --help"
        return
    definition = cores.load(name)
    group = parser.add_argument_group(f"{name} options")
    for options in (definition.options, definition.run_options)[: 1 + running]:
        types = option_types(options)
        for field in dataclasses.fields(options):
            if kind := next(filter(is_spelled, types[field.name]), None):
                silent = field.default is None or field.default is False or field.default == ()
                default = "" if silent else f" (default: {field.default})"
                group.add_argument(
                    "--" + field.name.replace("_", "-"),
                    dest=_CORE_PREFIX + field.name,
                    default=argparse.SUPPRESS,
                    help=(field.metadata["help"].rstrip(".") + default).replace("%", "%%"),
                    **_syntax(kind),
                )


def _syntax(kind: Any) -> dict[str, Any]:
    if kind is bool:
        return {"action": argparse.BooleanOptionalAction}
    if get_origin(kind) is Literal:
        return {"metavar": "|".join(map(str, get_args(kind)))}
    if get_origin(kind) is tuple:
        return {"nargs": "+", **_syntax(get_args(kind)[0])}
    return {"metavar": _METAVARS[kind]}


def _positive(kind: type) -> Any:
    def convert(word: str) -> object:
        if not 0 < kind(word) < math.inf:
            raise ValueError(word)
        return kind(word)

    convert.__name__ = f"positive {kind.__name__}"  # argparse's message names the type.
    return convert


def _add_output(parser: _Parser) -> None:
    parser.add_argument(
        "-o",
        "--output",
        metavar="DIR",
        type=Path,
        required=True,
        help="the results' folder (required)",
    )


def _add_name(parser: _Parser) -> None:
    parser.add_argument("--name", default="", help="the Verilog module's name")


def _add_baud(parser: _Parser) -> None:
    parser.add_argument("--baud", metavar="N", type=_positive(int), help="the serial link's rate")


def _no_arguments(parser: _Parser, words: Sequence[str]) -> None:
    pass


def _setup(parser: _Parser, words: Sequence[str]) -> None:
    from eigenlattice.flow.tools import GROUPS

    parser.add_argument(
        "groups", metavar="GROUP", nargs="*", help=f"{', '.join(GROUPS)} (default: all)"
    )


def _generate(parser: _Parser, words: Sequence[str]) -> None:
    _add_core(parser, words)
    _add_output(parser)
    _add_name(parser)
    parser.add_argument("--axi-lite", action="store_true", help="add an AXI4-Lite register block")
    parser.add_argument(
        "--extras",
        action="store_true",
        help="also write a C header, a FuseSoC file, a data sheet and a self-checking bench",
    )


def _run(parser: _Parser, words: Sequence[str]) -> None:
    _add_core(parser, words, running=True)
    parser.add_argument("input", metavar="INPUT", type=Path, help="CSV, TSV, npy, npz, mat or WAV")
    _add_output(parser)
    parser.add_argument(
        "--columns",
        metavar="COLUMN",
        nargs="+",
        action="extend",
        default=[],
        help="names, numbers from 1 or ranges, as in a,b or 2-5 (default: every signal column)",
    )
    parser.add_argument(
        "--on", choices=BACKENDS, default="icarus", help="back end (default: %(default)s)"
    )
    parser.add_argument("--port", help="the board's serial port")
    _add_baud(parser)
    parser.add_argument("--waves", action="store_true", help="write the first clocks to waves.vcd")
    _add_name(parser)


def _synth(parser: _Parser, words: Sequence[str]) -> None:
    from eigenlattice.flow.parts import DEFAULT_PART

    _add_core(parser, words)
    _add_output(parser)
    parser.add_argument("--part", default=DEFAULT_PART, help="the FPGA (default: %(default)s)")
    parser.add_argument(
        "--seeds",
        metavar="N",
        type=_positive(int),
        default=1,
        help="placements to try, of which the fastest is kept (default: %(default)s)",
    )


def _build(parser: _Parser, words: Sequence[str]) -> None:
    from eigenlattice.boards.catalogue import BOARDS

    _add_core(parser, words)
    _add_output(parser)
    parser.add_argument("--board", required=True, help=f"{', '.join(BOARDS)} or module:Class")
    parser.add_argument(
        "--clock", metavar="MHZ", type=_positive(float), help="(default: the board's own)"
    )
    _add_baud(parser)
    parser.add_argument(
        "--replay-rows",
        metavar="N",
        type=int,
        help="rows of data that the board can hold and replay at its full clock rate",
    )


def _flash(parser: _Parser, words: Sequence[str]) -> None:
    parser.add_argument("folder", metavar="DIR", type=Path, help="where `build` wrote")
    parser.add_argument("--spi", action="store_true", help="write the SPI flash, not the SRAM")
    parser.add_argument("--cable", help="openFPGALoader's name for the programming cable")
    parser.add_argument("--dry-run", action="store_true", help="only print the command")
    parser.add_argument("--port", help="the board's serial port, to end with a self-test")


def _emulate(parser: _Parser, words: Sequence[str]) -> None:
    _add_core(parser, words)
    parser.add_argument("--netlist", action="store_true", help="simulate it after synthesis")


def _reproduce(parser: _Parser, words: Sequence[str]) -> None:
    parser.add_argument("experiment", choices=EXPERIMENTS, help="the paper")
    _add_output(parser)


_COMMANDS = {
    "setup": ("machine.setup", "install missing tools in the user cache", _setup),
    "doctor": ("machine.doctor", "say which tools are here, and how to get more", _no_arguments),
    "list": ("machine.catalogue", "list the cores, back ends and boards", _no_arguments),
    "generate": ("design.generate", "write a core's Verilog and manifest", _generate),
    "run": ("data.run", "stream a data file through a core, checked against its model", _run),
    "synth": ("design.synth", "place and route a core, for its cells and clock rate", _synth),
    "build": ("board.build", "make a bitstream for a board", _build),
    "flash": ("board.flash", "load a bitstream into a board", _flash),
    "emulate": ("board.emulate", "simulate a board behind a serial port", _emulate),
    "reproduce": ("data.reproduce", "repeat a paper's experiments", _reproduce),
}
