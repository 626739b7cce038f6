"""Takes logic off the flip-flops' reset pins, which need half a nanosecond more than their data."""

from collections.abc import Callable, Mapping

from eigenlattice.flow.netlist import LUTS, Bit, Cell, Netlist, is_net, pins, setting
from eigenlattice.golden.target import LUT_INPUTS

RESET_PINS = {"FDRE": "R", "FDSE": "S"}
OPPOSITES = {"FDRE": "FDSE", "FDSE": "FDRE"}
SLOW_SOURCES = ("CARRY4", "RAMB18E1")
"""Their outputs have no time for one more LUT."""

type Levels = Mapping[Bit, int]


def speed_up_resets(netlist: Netlist) -> None:
    """A reset that inverts a register comes from an inverted register instead. Any other that
    comes from a LUT joins the flip-flop's data, if one LUT can hold both."""
    logic = _Logic(netlist)
    for flip_flop in netlist.of_type(*RESET_PINS).values():
        wires, pin = flip_flop["connections"], RESET_PINS[flip_flop["type"]]
        if inverse := logic.inverted_register(wires[pin][0]):
            wires[pin] = [inverse]
    for flip_flop in netlist.of_type(*RESET_PINS).values():
        logic.join_reset(flip_flop)
    netlist.remove_unused()


class _Logic:
    def __init__(self, netlist: Netlist) -> None:
        self._netlist, self._names = netlist, netlist.net_names()
        cells = netlist.cells.values()
        self._drivers = {bit: cell for cell in cells for _, _, bit in pins(cell, "output")}
        self._unclocked = netlist.unclocked_bits()
        self._inverses: dict[Bit, int] = {}

    def _kind(self, bit: Bit) -> str:
        return self._drivers[bit]["type"] if bit in self._drivers else ""

    def _is_logic(self, bit: Bit) -> bool:
        return self._kind(bit) in (*LUTS, "INV")

    def _inputs(self, bit: Bit) -> list[Bit]:
        """Of its LUT, or else the net itself."""
        if not self._is_logic(bit):
            return [bit]
        return [wire for _, _, wire in sorted(pins(self._drivers[bit], "input"))]

    def _level(self, bit: Bit, levels: Levels) -> int:
        if not self._is_logic(bit):
            return levels[bit]
        row = sum(levels[wire] << place for place, wire in enumerate(self._inputs(bit)))
        return int(setting(self._drivers[bit], "INIT", 0b01)) >> row & 1

    def _lut(self, bits: list[Bit], function: Callable[[Levels], int]) -> int | None:
        """The net of a new LUT that stands in for these nets' own, if their inputs fit one."""
        inputs = list(dict.fromkeys(w for bit in bits for w in self._inputs(bit) if is_net(w)))
        if not 0 < len(inputs) <= LUT_INPUTS:
            return None
        table = "".join(
            str(function({"0": 0, "1": 1} | {w: row >> n & 1 for n, w in enumerate(inputs)}))
            for row in reversed(range(1 << len(inputs)))
        )
        ports, output = {f"I{n}": w for n, w in enumerate(inputs)}, self._netlist.add_net("$logic")
        lut = self._netlist.add_cell(f"LUT{len(inputs)}", ports, {"O": output}, INIT=table)
        self._drivers[output] = lut
        return output

    def inverted_register(self, bit: Bit) -> int | None:
        """If the net is a flip-flop's inverse, that of a flip-flop which holds the inverse."""
        if self._kind(bit) != "INV" or self._kind(held := self._inputs(bit)[0]) not in RESET_PINS:
            return None
        original = self._drivers[held]
        wires = {port: wire for port, _, wire in pins(original, "input")}
        data, kind = wires["D"], OPPOSITES[original["type"]]
        if held in self._inverses or self._kind(data) in SLOW_SOURCES or data in self._unclocked:
            return self._inverses.get(held)
        if opposite := self._lut([data], lambda levels: 1 - self._level(data, levels)):
            reset = wires.pop(RESET_PINS[original["type"]])
            wires |= {"D": opposite, RESET_PINS[kind]: reset}
            output = self._inverses[held] = self._netlist.add_net(self._names[held])
            initial = str(1 - int(setting(original, "INIT")))
            self._netlist.add_cell(kind, wires, {"Q": output}, INIT=initial)
        return self._inverses.get(held)

    def join_reset(self, flip_flop: Cell) -> None:
        wires, pin = flip_flop["connections"], RESET_PINS[flip_flop["type"]]
        (reset,), (data,) = wires[pin], wires["D"]
        if not self._is_logic(reset) or wires["CE"] != ["1"]:
            return
        if self._kind(reset) == "INV" or self._kind(data) in SLOW_SOURCES:
            return

        def following(levels: Levels) -> int:
            return int(pin == "S") if self._level(reset, levels) else self._level(data, levels)

        if joined := self._lut([data, reset], following):
            wires["D"], wires[pin] = [joined], ["0"]
