"""Adding one in two levels of LUTs, which a word's carry chain is too slow to match."""

from amaranth.hdl import Cat, Const, Module, Value

from eigenlattice.golden.target import LUT_INPUTS
from eigenlattice.hw.pipeline import delayed, named


def groups(value: Value) -> list[Value]:
    """As many bits at a time as a LUT takes, the lowest first."""
    return [value[low : low + LUT_INPUTS] for low in range(0, len(value), LUT_INPUTS)]


def incremented(m: Module, value: Value, carry: Value, clocks: int, name: str) -> Value:
    """`value + carry`, signed and in the same width, `clocks` later but with no register behind.

    The clocks go to finding the groups that a carry would pass through.
    """
    full = Cat(group.all() for group in groups(value)[:-1])
    # A register for a constant would be shared by all who have one, wherever they lie.
    carry = carry if isinstance(carry, Const) else delayed(m, carry, clocks, f"{name}_carry")
    full = Cat(carry, delayed(m, full, clocks, f"{name}_carries"))
    parts = enumerate(groups(delayed(m, value, clocks, f"{name}_floor")), 1)
    sums = Cat((group + full[:number].all())[: len(group)] for number, group in parts)
    return named(m, sums.as_signed(), f"{name}_raised")
