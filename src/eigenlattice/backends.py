"""Opens a core on the back end of the user's choice."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Literal, get_args

from eigenlattice import cores
from eigenlattice.golden.errors import InputError

if TYPE_CHECKING:
    from eigenlattice.boards.host import BoardDevice
    from eigenlattice.boards.identity import Design
    from eigenlattice.golden.parameters import Parameters

Backend = Literal["icarus", "verilator", "netlist", "model", "board"]
BACKENDS: tuple[Backend, ...] = get_args(Backend)


def require_backend(on: str, port: str | None, waves: Path | None = None) -> None:
    if on not in BACKENDS:
        raise InputError(f"no back end {on!r}; choose from {', '.join(BACKENDS)}")
    if on == "board" and not port:
        raise InputError("the board back end needs its serial port, as in --port /dev/ttyUSB1")
    if on != "board" and port:
        raise InputError(f"a port is for the board back end, not for {on}; add --on board")
    if waves and on in ("model", "board"):
        raise InputError(f"the {on} back end writes no waveform; use icarus or verilator")


def open_board(core_name: str, port: str, baud: int | None) -> BoardDevice:
    from eigenlattice.boards.host import BoardDevice
    from eigenlattice.boards.protocol import DEFAULT_BAUD

    board = BoardDevice(port, restore, baud=baud or DEFAULT_BAUD)
    if board.design.core != core_name:
        board.close()
        raise InputError(f"the board on {port} holds {board.design.core}, not {core_name}")
    return board


def restore(design: Design) -> Parameters:
    return cores.load(design.core).restore(design.kind, design.values)
