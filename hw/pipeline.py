"""Registers, delay lines and saturation for free-running pipelines."""

from collections.abc import Mapping, Sequence
from typing import Any

from amaranth.hdl import Cat, Module, Mux, Signal, Value, ValueLike
from amaranth.lib import data

from eigenlattice.golden.target import LONGEST_DELAY_IN_FABRIC, LUT_INPUTS
from eigenlattice.hw.target import Ram


def describe(m: Module, text: str) -> None:
    """Give the comment that opens `m` in the Verilog: its equation and its formats."""
    m._description = text


def stage(m: Module, name: str, text: str) -> Module:
    """A part of `m` with a comment of its own. In the Verilog, its names start with `name`."""
    m.submodules[name] = part = Module()
    describe(part, text)
    return part


def named(m: Module, value: ValueLike, name: str) -> Signal:
    """`value` in the same clock, under a name."""
    wire = Signal(Value.cast(value).shape(), name=name)
    m.d.comb += wire.eq(value)
    return wire


def registered(
    m: Module, value: ValueLike, name: str, *, reset: bool = False, keep: bool = False
) -> Signal:
    """`value`, one clock later.

    Data needs no reset, which lets a DSP48E1 absorb the register; `keep` holds it in the fabric.
    """
    value = Value.cast(value)
    attrs = {"keep": 1} if keep else {}
    register = Signal(value.shape(), name=name, reset_less=not reset, attrs=attrs)
    m.d.sync += register.eq(value)
    return register


def delayed(m: Module, value: ValueLike, clocks: int, name: str, *, reset: bool = False) -> Value:
    """`value`, `clocks` later, through flip-flops."""
    value = Value.cast(value)
    for stage in range(1, clocks + 1):
        value = registered(m, value, f"{name}_{stage}", reset=reset)
    return value


def ram_delayed(m: Module, value: ValueLike, clocks: int, name: str) -> Value:
    """`value`, `clocks` (3 or more) later, through block RAM and one fabric register."""
    value = Value.cast(value)
    depth = clocks - 1
    read_at = Signal(range(depth), name=f"{name}_address")
    m.d.sync += read_at.eq(Mux(read_at == depth - 1, 0, read_at + 1))
    write_at = Signal(range(depth), init=depth - 1, name=f"{name}_write_address")
    m.d.sync += write_at.eq(read_at)
    line = Ram(m, f"{name}_line", value.shape(), depth, block=True)
    line.write(write_at, value)
    return line.read(read_at, name)


class Taps:
    """`taps[n]` is a value n clocks later. Stages are built as they are asked for, and shared.

    A tap more than `longest` clocks past the nearest earlier one comes through block RAM,
    unless the stages have a `reset`.
    """

    def __init__(
        self,
        m: Module,
        value: ValueLike,
        name: str,
        *,
        longest: int = LONGEST_DELAY_IN_FABRIC,
        reset: bool = False,
    ) -> None:
        self._m, self._name, self._longest, self._reset = m, name, longest, reset
        self._layout = value.shape() if isinstance(value, data.View) else None
        self._taps = {0: Value.cast(value)}

    def __getitem__(self, clocks: int) -> Any:
        start = max(known for known in self._taps if known <= clocks)
        if clocks - start > self._longest and not self._reset:
            name = f"{self._name}_{clocks}"
            self._taps[clocks] = ram_delayed(self._m, self._taps[0], clocks, name)
        else:
            for stage in range(start + 1, clocks + 1):
                name = f"{self._name}_{stage}"
                self._taps[stage] = registered(
                    self._m, self._taps[stage - 1], name, reset=self._reset
                )
        return self._layout(self._taps[clocks]) if self._layout else self._taps[clocks]


def clamped(value: Value, bits: int) -> tuple[Value, Value]:
    """A signed `value` held to `bits` bits, and whether it is beyond them, with no register.

    One LUT level, as long as at most four bits are dropped.
    """
    beyond = is_beyond(value, bits)
    return _limited(value, bits, beyond), beyond


def saturated(m: Module, value: Value, bits: int, name: str) -> tuple[Signal, Signal]:
    """A signed `value` held to `bits` bits, two clocks later, and whether it was beyond them."""
    (result,), beyond = each_saturated(m, {name: value}, bits, name)
    return result, beyond


def each_saturated(
    m: Module,
    values: Mapping[str, Value],
    bits: int,
    name: str,
    wanted: tuple[ValueLike, ValueLike] = (1, 1),
) -> tuple[list[Signal], Signal]:
    """As `saturated`, for values by name, with a bit of the flag for each.

    Its two stages rest unless `wanted`, which saves power and a simulator's time.
    """
    with m.If(wanted[0]):
        # The top bits are compared a LUT's worth at a time, since they may come from a DSP.
        parts = [
            [
                is_beyond(value[: low + LUT_INPUTS - 1], low)
                for low in range(bits, len(value), LUT_INPUTS - 1)
            ]
            for value in values.values()
        ]
        layout = data.StructLayout(dict(zip(values, map(len, parts), strict=True)))
        beyond = layout(registered(m, Cat(map(Cat, parts)), f"{name}_beyond"))
        flags = Cat(beyond[each].any() for each in values)
        wholes = [registered(m, value, f"{each}_whole") for each, value in values.items()]
    with m.If(wanted[1]):
        results = [
            registered(m, _limited(whole, bits, beyond), each)
            for each, whole, beyond in zip(values, wholes, flags, strict=True)
        ]
        return results, registered(m, flags, f"{name}_clipped")


def is_beyond(value: Value, bits: int) -> Value:
    """Whether a signed `value` needs more than `bits` bits."""
    return value[bits:] != value[bits - 1 : -1]


def _limited(value: Value, bits: int, beyond: Value) -> Value:
    low = Mux(beyond, (~value[-1]).replicate(bits - 1), value[: bits - 1])
    return Cat(low, value[-1]).as_signed()


def any_of(
    m: Module, flags: Sequence[Value], enable: Value, name: str, *, reset: bool = False
) -> Value:
    """High a few clocks after any of the flags is, with `enable`. They may lie far apart."""
    gathered = registered(m, Cat(flags), name)
    gathered = Mux(registered(m, enable, f"{name}_enable", reset=reset), gathered, 0)
    while len(gathered) > 1:
        groups = [gathered[low : low + 4].any() for low in range(0, len(gathered), 4)]
        gathered = registered(m, Cat(groups), f"{name}_in_{len(groups)}", reset=reset)
    return gathered


def picked(
    m: Module, choices: Sequence[Value], index: Value, name: str, *, keep: bool = False
) -> tuple[Value, int]:
    """`choices[index]` through registered four-way multiplexers, and the clocks that it takes."""
    clocks = 0
    while len(choices) > 1:
        clocks += 1
        choices = [
            registered(
                m, selected(index, choices[low : low + 4]), f"{name}_{clocks}_{low // 4}", keep=keep
            )
            for low in range(0, len(choices), 4)
        ]
        index = registered(m, index[2:], f"{name}_index_{clocks}")
    return choices[0], clocks


def selected(index: Value, choices: Sequence[Value]) -> Value:
    """`choices[index]`, as a tree of multiplexers."""
    if len(choices) == 1:
        return choices[0]
    bit = (len(choices) - 1).bit_length() - 1
    low, high = choices[: 1 << bit], choices[1 << bit :]
    return Mux(index[bit], selected(index, high), selected(index, low))
