"""One section of a normalized lattice."""

from amaranth.hdl import Cat, Const, Module, Value, signed
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from eigenlattice.golden.lattice.parameters import NARROW, Words, rounding
from eigenlattice.hw.lattice.products import Products
from eigenlattice.hw.pipeline import clamped, delayed, registered

LUT_INPUTS = 6
LOW_BITS = 2 * LUT_INPUTS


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
            raised = quiet & total[-1]
            result = getattr(self, f"next_{name}")
            m.d.comb += result.eq(_incremented(m, held, raised, total, beyond, deep, name))
            m.d.comb += getattr(self, name).eq(registered(m, result, f"{name}_result", keep=deep))
            clipped.append(delayed(m, beyond, deep, f"{name}_beyond"))
        m.d.comb += self.clipped.eq(registered(m, Cat(clipped).any(), "either_beyond"))
        return m


def _incremented(
    m: Module, held: Value, raised: Value, total: Value, beyond: Value, clocks: int, name: str
) -> Value:
    """held + raised, `clocks` later, in two carry chains that do not wait for each other.

    `held` is `total` unless that is `beyond` the range, so the carry can be foreseen from `total`.
    One whole adder would be slower, and Yosys breaks it up trying to make a pre-adder of it.
    """
    foreseen = Cat(total[:LUT_INPUTS].all(), total[LUT_INPUTS:LOW_BITS].all(), raised & ~beyond)
    carry = delayed(m, foreseen, clocks, f"{name}_carries").all()
    held = delayed(m, held, clocks, f"{name}_held")
    raised = delayed(m, raised, clocks, f"{name}_raised")
    return Cat((held[:LOW_BITS] + raised)[:LOW_BITS], held[LOW_BITS:] + carry)
