"""The board top inside a board's pins and clock, as Verilog."""

from pathlib import Path

from jinja2 import StrictUndefined, Template

from eigenlattice.boards.clocking import MULTIPLIER, Pll
from eigenlattice.boards.gateware.top import LEDS, BoardTop
from eigenlattice.boards.platforms import Board
from eigenlattice.flow.constraints import Pin
from eigenlattice.hw import verilog

CHIP = "eigenlattice_chip"
TOP = "eigenlattice_board"


def chip_pins(board: Board) -> dict[str, Pin]:
    pads = {f"clock_{side}": pad for side, pad in enumerate(board.clock)}
    pads |= {"rx": board.rx, "tx": board.tx}
    pads |= {f"led_{number}": pad for number, pad in enumerate(board.leds[: len(LEDS)])}
    # With no adapter on it, a receive pin would float.
    return {port: Pin(pad.site, pad.standard, pull_up=port == "rx") for port, pad in pads.items()}


def chip_verilog(top: BoardTop, board: Board, pll: Pll | None) -> str:
    text = Path(__file__).with_name("chip.v.j2").read_text()
    shell = Template(text, trim_blocks=True, undefined=StrictUndefined).render(
        chip=CHIP,
        top=TOP,
        board=board,
        pins=chip_pins(board),
        inputs=("clock_0", "clock_1", "rx"),
        leds=board.leds[: len(LEDS)],
        pll=pll,
        multiplier=MULTIPLIER,
    )
    return shell + verilog.module(top, TOP)
