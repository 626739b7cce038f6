"""One flat module in the JSON form that Yosys and nextpnr share."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple, Self

import orjson

Bit = int | str
"""A net's number, or the constant "0" or "1"."""
Cell = dict[str, Any]

FLIP_FLOPS = ("FDRE", "FDSE")
LUTS = tuple(f"LUT{inputs}" for inputs in range(1, 7))
SHIFT_REGISTER = "SRLC32E"
LUT_RAMS = ("RAM32M", "RAM64M")
SHIFTS, IS_RAM = "X_LUT_AS_SRL", "X_LUT_AS_DRAM"
"""The attributes by which nextpnr marks the LUTs of these, once it has packed them."""
CLOCK_PORTS = {
    SHIFT_REGISTER: ("CLK",),
    **dict.fromkeys(LUT_RAMS, ("WCLK",)),
    "FDRE": ("C",),
    "FDSE": ("C",),
    "DSP48E1": ("CLK",),
    "RAMB18E1": ("CLKARDCLK", "CLKBWRCLK"),
}


class RamPort(NamedTuple):
    """The pins of one port of a RAMB18E1."""

    outputs: tuple[str, str]
    address: str
    clock: str
    enable: str
    reset: str
    write: str
    register_clock: str
    register_enable: str
    register_reset: str


RAM_PORTS = {
    "A": RamPort(
        ("DOADO", "DOPADOP"),
        *("ADDRARDADDR", "CLKARDCLK", "ENARDEN", "RSTRAMARSTRAM", "WEA"),
        *("REGCLKARDRCLK", "REGCEAREGCE", "RSTREGARSTREG"),
    ),
    "B": RamPort(
        ("DOBDO", "DOPBDOP"),
        *("ADDRBWRADDR", "CLKBWRCLK", "ENBWREN", "RSTRAMB", "WEBWE"),
        *("REGCLKB", "REGCEB", "RSTREGB"),
    ),
}


class Netlist:
    def __init__(self, text: str | bytes) -> None:
        ((self.name, self.module),) = orjson.loads(text)["modules"].items()
        self.cells: dict[str, Cell] = self.module["cells"]
        self.ports: dict[str, dict[str, Any]] = self.module["ports"]
        self.nets: dict[str, dict[str, Any]] = self.module["netnames"]
        numbered = (bit for net in self.nets.values() for bit in net["bits"] if is_net(bit))
        self._last_net: int = max(numbered, default=1)
        self._cell_numbers = count(len(self.cells))

    @classmethod
    def empty(cls, name: str) -> Self:
        return cls(orjson.dumps({"modules": {name: {"cells": {}, "ports": {}, "netnames": {}}}}))

    def write(self, path: Path) -> None:
        path.write_bytes(orjson.dumps({"modules": {self.name: self.module}}))

    def counts(self) -> dict[str, int]:
        return dict(sorted(Counter(map(primitive, self.cells.values())).items()))

    def of_type(self, *primitives: str) -> dict[str, Cell]:
        return {name: cell for name, cell in self.cells.items() if primitive(cell) in primitives}

    def net_names(self) -> dict[Bit, str]:
        """The name of each net, once `tidy_names` has left it one."""
        return {net["bits"][0]: name for name, net in self.nets.items()}

    def loads(self) -> dict[Bit, list[tuple[Cell, str, int]]]:
        """The cell, port and index of every input that each net feeds."""
        loads = defaultdict(list)
        for cell in self.cells.values():
            for port, index, bit in pins(cell, "input"):
                loads[bit].append((cell, port, index))
        return loads

    def clocks(self) -> set[Bit]:
        return {
            bit
            for cell in self.cells.values()
            for port in CLOCK_PORTS.get(cell["type"], ())
            for bit in filter(is_net, cell["connections"].get(port, ()))
        }

    def unclocked_bits(self) -> set[Bit]:
        """The nets that follow a pad, a PLL or the processor with no register between.

        They may change at a clock's edge, and two flip-flops that take one could then disagree.
        """
        sources = self.of_type("IBUF", "IBUFDS", "PLLE2_ADV", "PLLE2_BASE", "PS7").values()
        waiting = [bit for cell in sources for _, _, bit in pins(cell, "output")]
        loads, found = self.loads(), set()
        while waiting:
            if (bit := waiting.pop()) not in found:
                found.add(bit)
                fed = (cell for cell, _, _ in loads[bit] if cell["type"] in (*LUTS, "INV"))
                waiting += (cell["connections"]["O"][0] for cell in fed)
        return found

    def kept_bits(self) -> set[Bit]:
        """The nets that the designer has marked `keep`. `tidy_names` forgets them."""
        kept = (net for net in self.nets.values() if "keep" in net.get("attributes", ()))
        return {bit for net in kept for bit in net["bits"]}

    def used_bits(self) -> set[Bit]:
        return {bit for port in self.ports.values() for bit in port["bits"]} | set(self.loads())

    def remove_unused(self) -> None:
        """Remove the flip-flops and the LUTs that feed nothing."""
        count = None
        while count != len(self.cells):
            count, used = len(self.cells), self.used_bits()
            for name, cell in self.of_type(*FLIP_FLOPS, *LUTS, "INV").items():
                if not any(bit in used for _, _, bit in pins(cell, "output")):
                    del self.cells[name]

    def add_net(self, name: str) -> int:
        self._last_net += 1
        self.nets[f"{name}${self._last_net}" if name in self.nets else name] = {
            "bits": [self._last_net]
        }
        return self._last_net

    def add_cell(
        self, kind: str, inputs: Mapping[str, Bit], outputs: Mapping[str, Bit], **parameters: str
    ) -> Cell:
        # Cells may have been removed, and their count would then give a name again.
        names = (f"{kind}_{number}" for number in self._cell_numbers)
        cell = self.cells[next(name for name in names if name not in self.cells)] = {
            "type": kind,
            "parameters": parameters,
            "attributes": {},
            "port_directions": dict.fromkeys(inputs, "input") | dict.fromkeys(outputs, "output"),
            "connections": {port: [bit] for port, bit in {**inputs, **outputs}.items()},
        }
        return cell

    def tidy_names(self) -> None:
        """Give each net its one most telling name, and each cell a short one."""
        chosen: dict[Bit, str] = {}
        for name in sorted(self.nets, key=lambda name: ("$" in name, name[0] == "_", -len(name))):
            bits = self.nets[name]["bits"]
            for index, bit in enumerate(bits):
                if is_net(bit) and bit not in chosen:
                    indexed = f"{name}[{index}]" if len(bits) > 1 else name
                    chosen[bit] = f"${bit}" if "$" in name else indexed
        self.nets.clear()
        self.nets.update({name: {"bits": [bit]} for bit, name in chosen.items()})
        cells = [cell for cell in self.cells.values() if cell["type"] != "$scopeinfo"]
        self.cells.clear()
        for number, cell in enumerate(cells):
            self.cells[f"{cell['type']}_{number}"] = cell | {"attributes": {}}


def is_net(bit: Bit) -> bool:
    return isinstance(bit, int)


def primitive(cell: Cell) -> str:
    """The cell's type as Yosys named it; nextpnr renames what it packs."""
    return cell["attributes"].get("X_ORIG_TYPE", cell["type"])


def pins(cell: Cell, direction: str) -> Iterator[tuple[str, int, Bit]]:
    """The port, index and bit of each connected input or output."""
    for port, bits in cell["connections"].items():
        if cell["port_directions"][port] == direction:
            for index, bit in enumerate(bits):
                yield port, index, bit


def connect(cell: Cell, port: str, bits: Sequence[Bit]) -> None:
    """Give a cell an input."""
    cell["connections"][port], cell["port_directions"][port] = list(bits), "input"


def setting(cell: Cell, name: str, default: int | str = 0) -> int | str:
    """A parameter of the cell. The JSON form writes numbers in binary."""
    value = cell["parameters"].get(name)
    if value is None:
        return default
    return value.strip() if value.strip("01") else int(value, 2)
