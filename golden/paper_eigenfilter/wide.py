"""128-bit integers for numba, so that 64-bit words multiply and add exactly."""

from typing import Any

from llvmlite import ir
from numba import extending, types

# Calls leave out the typing context, which numba's own annotations do not know.
intrinsic: Any = extending.intrinsic

_WIDE = types.Integer("int128")
_I128 = ir.IntType(128)


def _widened(builder: Any, value: Any) -> Any:
    return value if value.type == _I128 else builder.sext(value, _I128)


@intrinsic
def product(typing_context: Any, a: Any, b: Any, fraction: Any) -> Any:
    """(a * b) >> fraction, for a fraction below 64."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        a, b, fraction = (_widened(builder, each) for each in arguments)
        # The mask tells LLVM that the shift stays within one machine word.
        return builder.ashr(builder.mul(a, b), builder.and_(fraction, _I128(63)))

    return _WIDE(types.int64, types.int64, types.int64), generate


@intrinsic
def add(typing_context: Any, a: Any, b: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.add(*(_widened(builder, each) for each in arguments))

    return _WIDE(a, b), generate


@intrinsic
def subtract(typing_context: Any, a: Any, b: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.sub(*(_widened(builder, each) for each in arguments))

    return _WIDE(a, b), generate


@intrinsic
def clamp(typing_context: Any, value: Any, highest: Any) -> Any:
    """`value` held to the two's complement range that ends at `highest`, and if it was beyond."""
    result = types.Tuple((types.int64, types.boolean))

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        value, highest = arguments
        sign = builder.ashr(value, _I128(127))
        beyond = builder.icmp_unsigned(">", builder.xor(value, sign), builder.zext(highest, _I128))
        limit = builder.xor(highest, builder.trunc(sign, highest.type))
        held = builder.select(beyond, limit, builder.trunc(value, highest.type))
        return context.make_tuple(builder, result, (held, beyond))

    return result(_WIDE, types.int64), generate
