"""The solver's sums of products: words of 64 bits times factors of 25, rounded once."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from amaranth.hdl import Cat, Const, Module, Mux, Signal, Value, signed

from eigenlattice.golden.covariance.folding import bits_for
from eigenlattice.golden.covariance.instructions import (
    FACTOR_BITS,
    FRACTION,
    LIMB_BITS,
    LIMBS,
    WORD_BITS,
)
from eigenlattice.golden.covariance.schedule import Pace
from eigenlattice.golden.target import DSP_SUM_BITS
from eigenlattice.hw.digits import Digits
from eigenlattice.hw.mac import B_LIMB, LongProduct, Mac
from eigenlattice.hw.pipeline import Taps, named, registered, selected, stage

HALF = 1 << FRACTION - 1
SHIFTING_CLOCKS = 2


class TermOperands(NamedTuple):
    """One term. Times count from its factor, and `limb(n, time)` gives a limb of its word then."""

    factor: Value
    limb: Callable[[int, int], Value]
    subtract: Callable[[int], Value]


class Beat(NamedTuple):
    """Each gives its value at a time. `closes` marks the last beat of a pass over the terms."""

    running: Callable[[int], Value]
    closes: Callable[[int], Value]
    limb: Callable[[int], Value]


def shifted(m: Module, word: Value, shift: Value, present: Value, name: str, fast: bool) -> Value:
    """A word's factor, `SHIFTING_CLOCKS` later. `present` comes a clock after the others.

    It takes three levels of LUTs. If `fast`, the last comes after the registers, before the DSP's.
    """
    m = stage(m, name, f"factor = (word << {FRACTION}) >> shift, cut to {FACTOR_BITS} bits")

    def level(value: Value, steps: Value, step: int) -> Value:
        bits = FACTOR_BITS + step - 1
        return selected(steps, [value[number * step :][:bits] for number in range(4)])

    whole = Cat(Const(0, FRACTION), word, word[-1])
    coarse = registered(m, level(whole, shift[4:], 16), "coarse")
    shift = registered(m, shift[:4], "fine_shift")
    middle = Mux(present, level(coarse, shift[2:], 4), 0)
    if fast:
        middle = registered(m, middle, "middle")
        return named(
            m, level(middle, registered(m, shift[:2], "last_shift"), 1), "value"
        ).as_signed()
    return registered(m, level(middle, shift[:2], 1).as_signed(), "value")


def highest_bit(m: Module, value: Value, clocks: int) -> Value:
    """Its index in 64 bits, of which the lowest is set. Each of three levels chooses among four,
    and the last `clocks` of them have registers."""
    groups: list[tuple[Value, Value]] = [(bit, Const(0, 0)) for bit in value]
    for level in (3, 2, 1):
        chosen = []
        for low in range(0, len(groups), 4):
            found, index = groups[low][0], Cat(groups[low][1], Const(0, 2))
            for number, (occupied, place) in enumerate(groups[low + 1 : low + 4], 1):
                found, index = found | occupied, Mux(occupied, Cat(place, Const(number, 2)), index)
            hold = registered if level <= clocks else named
            both = hold(m, Cat(found, index), f"highest_of_{4 ** (4 - level)}_{low // 4}")
            chosen.append((both[0], both[1:]))
        groups = chosen
    return groups[0][1]


class WholeTerms:
    """Four DSPs for each term. The limbs run a clock apart, and so do the digits of the sum, so no
    carry has to cross more than one digit in a clock."""

    limb_bits = B_LIMB
    _product = LongProduct(LIMBS)
    _digits = Digits(
        (*[B_LIMB] * (LIMBS - 1), *[(WORD_BITS + FRACTION - (LIMBS - 1) * B_LIMB) // 2] * 2)
    )

    def __init__(self, terms: int) -> None:
        self._summed_at = self._product.latency + 1 + bits_for(terms)
        self.latency = self._summed_at + 1 + self._digits.skew

    def __call__(self, m: Module, terms: Sequence[TermOperands], beat: Beat) -> Value:
        at = self._product.latency + 1
        numbers = [self._signed_product(m, f"term{n}", term) for n, term in enumerate(terms)]
        # A subtracted product is inverted, and one adder takes the missing 1 as its carry.
        owed = [term.subtract for term in terms]
        m = stage(m, "sum", f"result = (1/2 + the sum of the products) >> {FRACTION}")
        while len(numbers) > 1:
            numbers = [
                self._digits.added(m, f"pair{len(owed)}", one, other, owed.pop()(at))
                for one, other in zip(numbers[::2], numbers[1::2], strict=True)
            ]
            at += 1

        opening = beat.closes(at) | ~beat.running(at)
        opens = Taps(m, registered(m, opening, "opens"), "opens")
        total = self._digits.accumulated(m, "total", numbers[0], opens, HALF, owed[0](at))
        return named(m, self._digits.aligned(m, total, "digit")[FRACTION:], "result")

    def _signed_product(self, m: Module, name: str, term: TermOperands) -> list[Value]:
        limbs = [term.limb(number, number) for number in range(LIMBS)]
        limbs[-1] = limbs[-1].as_signed()
        *digits, top = self._product(m, name, term.factor, limbs)
        bits = self._digits.widths[-1]
        digits += [top[:bits], registered(m, top[bits:][:bits], f"{name}_top")]
        at = self._product.latency
        return [
            registered(m, Mux(term.subtract(at + n), ~digit, digit), f"{name}_digit{n}")
            for n, digit in enumerate(digits)
        ]


class LimbByLimb:
    """One DSP, which passes over the terms once for each limb of the words."""

    limb_bits = LIMB_BITS
    _mac = Mac(FACTOR_BITS, LIMB_BITS + 1, bits=DSP_SUM_BITS, accumulate=True)
    latency = _mac.latency + 1

    def __call__(self, m: Module, terms: Sequence[TermOperands], beat: Beat) -> Value:
        (term,), mac = terms, self._mac
        m = stage(m, "sum", f"result = (1/2 + the sum of the products) >> {FRACTION}, limb by limb")
        limbs = [term.limb(number, -2) for number in range(LIMBS)]
        limbs[-1] = limbs[-1].as_signed()
        limb = registered(m, selected(beat.limb(-2), limbs), "limb")
        subtract = term.subtract(-1)
        limb = (limb ^ subtract.replicate(len(limb)).as_signed()) + subtract
        limb = registered(m, limb[: LIMB_BITS + 1].as_signed(), "signed_limb")
        load = beat.closes(mac.addend_at + 1) | ~beat.running(mac.addend_at + 1)
        part = mac(m, "pass", [(term.factor, limb)], load=load)

        high = Signal(signed(DSP_SUM_BITS + 1), name="high", reset_less=True)
        low = Signal((LIMBS - 1) * LIMB_BITS, name="low", reset_less=True)
        first = registered(m, beat.limb(mac.latency - 1) == 0, "first_limb")
        with m.If(beat.closes(mac.latency)):
            m.d.sync += high.eq(part + Mux(first, HALF, high.shift_right(LIMB_BITS)))
            m.d.sync += low.eq(Cat(low[LIMB_BITS:], high))
        return named(m, Cat(low, high)[FRACTION:][:WORD_BITS], "result")


def arithmetic_for(pace: Pace) -> WholeTerms | LimbByLimb:
    return LimbByLimb() if pace.passes > 1 else WholeTerms(pace.terms)
