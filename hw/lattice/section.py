"""One section of a normalized lattice."""

from amaranth.hdl import Cat, Const, Module, Value, signed
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from eigenlattice.golden.lattice.parameters import NARROW, Words, rounding
from eigenlattice.hw.lattice.products import Products
from eigenlattice.hw.pipeline import clamped, delayed, registered


def section_latency(words: Words, deep: bool) -> int:
    return Products(deep, words.split).latency(2) + deep + 1


class Section(wiring.Component):
    """A rotation in four multiplies, as a free-running pipeline.

        onward   = cosine * forward - sine * state
        backward = sine * forward + cosine * state

    `sine`, `cosine` and `quiet` come one clock before `forward` and `state`. The results follow
    those by `latency` clocks; `next_onward` and `next_backward` are the same a clock sooner, with
    no register. Results are rounded to nearest, or towards zero if `quiet`, so that a passive
    rotation then always loses energy. They saturate, and `clipped` comes with them.
    """

    def __init__(self, words: Words = NARROW, *, deep: bool = True, input_bits: int = 0) -> None:
        """Give `input_bits` if `forward` is narrower than the words.

        Yosys finds that out in any case, but then leaves the adders out of the DSP48E1.
        """
        self._words, self._deep = words, deep
        self._products = Products(deep, words.split)
        self.latency = section_latency(words, deep)
        coefficient, signal = signed(words.coefficient), signed(words.state)
        super().__init__(
            {
                "sine": In(coefficient),
                "cosine": In(coefficient),
                "quiet": In(1),
                "forward": In(signed(input_bits or words.state)),
                "state": In(signal),
                "onward": Out(signal),
                "backward": Out(signal),
                "next_onward": Out(signal),
                "next_backward": Out(signal),
                "clipped": Out(1),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        products, deep = self._products, self._deep
        sine = registered(m, self.sine, "held_sine", keep=deep)
        cosine = registered(m, self.cosine, "held_cosine", keep=deep)
        negated = registered(m, (-self.sine)[:-1].as_signed(), "negated_sine", keep=deep)
        quiet = delayed(m, self.quiet, 1 + products.latency(2), "quiet")
        shift = self._words.rotation_shift
        rounds = delayed(m, ~self.quiet, 1 + products.addend_time(2), "rounds")
        half = Cat(rounds if rounding(shift) >> bit & 1 else Const(0) for bit in range(shift))

        clipped: list[Value] = []
        for name, pairs in (
            ("onward", [(cosine, self.forward), (negated, self.state)]),
            ("backward", [(sine, self.forward), (cosine, self.state)]),
        ):
            total = products(m, pairs, half, name)[shift : shift + self._words.state + 2]
            held, beyond = clamped(total.as_signed(), self._words.state)
            held = delayed(m, held, deep, f"{name}_held")
            raised = delayed(m, quiet & total[-1], deep, f"{name}_raised")
            result = getattr(self, f"next_{name}")
            m.d.comb += result.eq(held + raised)
            m.d.comb += getattr(self, name).eq(registered(m, result, f"{name}_result", keep=deep))
            clipped.append(delayed(m, beyond, deep, f"{name}_beyond"))
        m.d.comb += self.clipped.eq(registered(m, Cat(clipped).any(), "either_beyond"))
        return m
