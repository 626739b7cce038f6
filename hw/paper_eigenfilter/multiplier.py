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
        cascades = [_cascade(m, a, b_limbs, f"a{n}") for n, a in enumerate(a_limbs)]
        rows = [
            Cat(registered(m, low, f"a{n}_low"), top).as_signed().shift_left(A_LIMB * n)
            for n, (low, top) in enumerate(cascades)
        ]
        total = rows[0]
        if len(rows) > 1:
            # The low bits are ready a clock early; adding them then shortens the carry chain.
            (first, _), (second, _), *_ = cascades
            cut = min(len(first), 2 * A_LIMB)
            early = registered(m, first[:cut] + second.shift_left(A_LIMB)[:cut], "early")
            late = sum((row.shift_right(cut) for row in rows), early[cut])
            joined = Cat(early[:cut], late)[: 2 * len(self.a)]
            total = registered(m, joined.as_signed(), "total")
        m.d.comb += self.product.eq(total.shift_right(self._fraction))
        return m


def _cascade(m: Module, a: Value, b_limbs: list[Value], name: str) -> tuple[Value, Value]:
    """The low bits of `a` * b, and a clock later the rest. Limb n of b comes n - 1 clocks late."""
    partial = registered(m, a * b_limbs[0], f"{name}_sum0")
    low = Cat()
    for n, b in enumerate(b_limbs[1:], 1):
        if n > 1:
            a, low = registered(m, a, f"{name}_{n}"), registered(m, low, f"{name}_low{n}")
        low = Cat(low, partial[:B_LIMB])
        term = registered(m, a * b, f"{name}_b{n}")
        partial = registered(m, term + partial.shift_right(B_LIMB), f"{name}_sum{n}")
    return low, partial
