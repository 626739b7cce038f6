"""Registers, delay lines and saturation for free-running pipelines."""

from amaranth.hdl import Cat, Module, Mux, Signal, Value, ValueLike, signed
from amaranth.lib.memory import Memory

BLOCK_RAM_WIDTH = 18
"""Wider block RAM ports are not safe in the open flow."""


def registered(m: Module, value: ValueLike, name: str, *, reset: bool = False) -> Signal:
    """`value`, one clock later. Data needs no reset, which lets a DSP48E1 absorb the register."""
    value = Value.cast(value)
    register = Signal(value.shape(), name=name, reset_less=not reset)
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
    words = []
    for low in range(0, len(value), BLOCK_RAM_WIDTH):
        word = value[low : low + BLOCK_RAM_WIDTH]
        memory = Memory(shape=len(word), depth=depth, init=[], attrs={"ram_style": "block"})
        m.submodules[f"{name}_{low}"] = memory
        writer, reader = memory.write_port(), memory.read_port()
        m.d.comb += [writer.addr.eq(write_at), writer.data.eq(word), writer.en.eq(1)]
        m.d.comb += reader.addr.eq(read_at)
        words.append(reader.data)
    joined = Cat(words)
    return registered(m, joined.as_signed() if value.shape().signed else joined, name)


def saturated(m: Module, value: Value, bits: int, name: str) -> tuple[Signal, Signal]:
    """A signed `value` held to `bits` bits, two clocks later, and whether it was beyond them."""
    top = value[bits - 1 :]
    beyond = registered(m, top.any() & ~top.all(), f"{name}_beyond")
    negative = registered(m, value[-1], f"{name}_negative")
    low = registered(m, value[: bits - 1], f"{name}_low")
    result = Signal(signed(bits), name=name, reset_less=True)
    m.d.sync += result.eq(Cat(Mux(beyond, (~negative).replicate(bits - 1), low), negative))
    return result, registered(m, beyond, f"{name}_clipped")
