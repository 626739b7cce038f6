"""A signed multiplier of any width, tiled from products that each fit one DSP48E1."""

from amaranth.hdl import Cat, Module, Value, signed
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from eigenlattice.hw.pipeline import delayed, registered

# The ports of a DSP48E1 less their sign bits. Its cascade shifts by the second.
A_LIMB = 24
B_LIMB = 17


def _limbs(value: Value, bits: int) -> list[Value]:
    """Lowest first. Only the last is signed, so it may be a bit wider."""
    *lows, top = range(0, len(value) - 1, bits)
    return [*(value[low : low + bits] for low in lows), value[top:].as_signed()]


class Multiplier(wiring.Component):
    """`product` = (`a` * `b`) >> `fraction`, a new one every clock.

    Each limb of `a` has a cascade of DSPs, one for each limb of `b`; one adder joins the cascades.
    """

    def __init__(self, width: int, fraction: int) -> None:
        self._fraction = fraction
        super().__init__(
            {
                "a": In(signed(width)),
                "b": In(signed(width)),
                "product": Out(signed(2 * width - fraction)),
            }
        )
        self.latency = 1 + len(_limbs(self.b, B_LIMB)) + (len(_limbs(self.a, A_LIMB)) > 1)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        a_limbs = _limbs(registered(m, self.a, "left"), A_LIMB)
        b_limbs = _limbs(registered(m, self.b, "right"), B_LIMB)
        b_limbs = [delayed(m, b, max(n - 1, 0), f"b{n}") for n, b in enumerate(b_limbs)]
        total, *higher = (self._cascade(m, a, b_limbs, f"a{n}") for n, a in enumerate(a_limbs))
        if higher:
            total += sum(row.shift_left(A_LIMB * n) for n, row in enumerate(higher, 1))
            total = registered(m, total[: 2 * len(self.a)].as_signed(), "total")
        m.d.comb += self.product.eq(total.shift_right(self._fraction))
        return m

    @staticmethod
    def _cascade(m: Module, a: Value, b_limbs: list[Value], name: str) -> Value:
        partial = registered(m, a * b_limbs[0], f"{name}_sum0")
        finished = []
        for n, b in enumerate(b_limbs[1:], 1):
            finished.append(delayed(m, partial[:B_LIMB], len(b_limbs) - n, f"{name}_low{n}"))
            if n > 1:
                a = registered(m, a, f"{name}_{n}")
            term = registered(m, a * b, f"{name}_b{n}")
            partial = registered(m, term + partial.shift_right(B_LIMB), f"{name}_sum{n}")
        row = Cat(*finished, partial)
        return row.as_signed() if partial.shape().signed else row
