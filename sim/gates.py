"""A synthesised netlist as Verilog that simulates quickly.

Thousands of one-bit instances are slow to compile and to run. Here the flip-flops that share their
controls share a process, and Verilator gets each LUT as its truth table.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from eigenlattice.flow.netlist import FLIP_FLOPS, LUTS, Bit, Cell, Netlist, is_net, pins, setting
from eigenlattice.hw.verilog.names import Namespace


def instantiated(netlist: Netlist) -> list[str]:
    """The primitives whose models `gate_verilog` needs."""
    return [kind for kind in netlist.counts() if kind not in FLIP_FLOPS]


def gate_verilog(netlist: Netlist) -> str:
    return "\n".join(_Gates(netlist).lines()) + "\n"


def module_header(netlist: Netlist) -> str:
    ports = (
        f"{port['direction']} {f'[{top}:0] ' if (top := len(port['bits']) - 1) else ''}{name}"
        for name, port in netlist.ports.items()
    )
    return f"`timescale 1ns / 1ps\nmodule {netlist.name}({', '.join(ports)});"


def _parameter(value: str) -> str:
    return f'"{value.strip()}"' if value.strip("01") else f"{len(value)}'b{value}"


class _Gates:
    def __init__(self, netlist: Netlist) -> None:
        self._netlist = netlist
        self._nets: dict[Bit, str] = {"0": "1'b0", "1": "1'b1"}
        for name, port in netlist.ports.items():
            if port["direction"] == "input":
                bits = port["bits"]
                self._nets |= {
                    bit: f"{name}[{at}]" if bits[1:] else name for at, bit in enumerate(bits)
                }

    def _joined(self, bits: Sequence[Bit]) -> str:
        if not any(map(is_net, bits)):
            return _parameter("".join(map(str, reversed(bits))))
        names = ", ".join(self._nets[bit] for bit in reversed(bits))
        return f"{{{names}}}" if bits[1:] else names

    def lines(self) -> Iterator[str]:
        netlist = self._netlist
        yield module_header(netlist)
        yield from self._declarations()
        for name, port in netlist.ports.items():
            if port["direction"] == "output":
                yield f"assign {name} = {self._joined(port['bits'])};"
        yield from self._flip_flops()
        for name, cell in netlist.cells.items():
            if cell["type"] not in (*FLIP_FLOPS, *LUTS):
                yield self._instance(name, cell)
        # Only a LUT's model lets an X on an input that does not matter pass unseen.
        yield "`ifdef VERILATOR"
        yield from map(self._lut, netlist.of_type(*LUTS).values())
        yield "`else"
        yield from (self._instance(*each) for each in netlist.of_type(*LUTS).items())
        yield "`endif"
        yield "endmodule"

    def _declarations(self) -> Iterator[str]:
        netlist = self._netlist
        names, wishes = Namespace([*netlist.ports, *netlist.cells]), netlist.net_names()
        for cell in netlist.cells.values():
            for _, _, bit in pins(cell, "output"):
                name = self._nets[bit] = names.claim(wishes.get(bit, ""))
                if cell["type"] in FLIP_FLOPS:
                    # Only an event at time 0 wakes the `always @*` blocks of the DSP's model.
                    initial = setting(cell, "INIT", int(cell["type"] == "FDSE"))
                    yield f"reg {name}; initial {name} <= {initial};"
                else:
                    yield f"wire {name};"

    def _flip_flops(self) -> Iterator[str]:
        groups = defaultdict(list)
        for cell in self._netlist.of_type(*FLIP_FLOPS).values():
            sets = cell["type"] == "FDSE"
            pin = {
                port: "~" * bool(setting(cell, f"IS_{port}_INVERTED")) + self._joined(bits)
                for port, bits in cell["connections"].items()
            }
            groups[pin["C"], pin["S" if sets else "R"], pin["CE"]].append(
                (pin["Q"], pin["D"], sets)
            )
        for (clock, reset, enable), members in groups.items():
            yield f"always @(posedge {clock}) if ({reset}) begin"
            yield from (f"  {q} <= 1'b{sets:d};" for q, _, sets in members)
            yield f"end else if ({enable}) begin"
            yield from (f"  {q} <= {d};" for q, d, _ in members)
            yield "end"

    def _lut(self, cell: Cell) -> str:
        wires = cell["connections"]
        inputs = [wires[f"I{index}"][0] for index in range(len(wires) - 1)]
        table = f"{1 << len(inputs)}'h{setting(cell, 'INIT'):x}"
        return f"assign {self._joined(wires['O'])} = {table} >> {self._joined(inputs)};"

    def _instance(self, name: str, cell: Cell) -> str:
        parameters = ", ".join(f".{key}({_parameter(v)})" for key, v in cell["parameters"].items())
        wires = (f".{port}({self._joined(bits)})" for port, bits in cell["connections"].items())
        return (
            f"{cell['type']} {f'#({parameters}) ' if parameters else ''}{name}({', '.join(wires)});"
        )
