"""Long sums in digits that run a clock apart, so that no carry crosses two of them in a clock."""

from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple, Self

from amaranth.hdl import Cat, Const, Module, Mux, Signal, Value

from eigenlattice.hw.pipeline import Taps, delayed, registered

DIGIT_BITS = 16
"""With their carries these take five CARRY4, which leaves time for a wire at 300 MHz."""


class Digits(NamedTuple):
    """A word as a list of unsigned digits, of which digit n comes n clocks after the lowest.

    Sums wrap to the word's width. Each takes a clock.
    """

    widths: tuple[int, ...]

    @classmethod
    def of(cls, bits: int) -> Self:
        count = -(-bits // DIGIT_BITS)
        return cls(tuple((bits + number) // count for number in range(count)))

    @property
    def skew(self) -> int:
        """Clocks from the lowest digit to the highest."""
        return len(self.widths) - 1

    def _cut(self, word: Value) -> list[Value]:
        edges = [*accumulate(self.widths, initial=0)]
        above = word[-1] if word.shape().signed else Const(0)
        whole = Cat(word, above.replicate(edges[-1]))
        return [whole[low:high] for low, high in pairwise(edges)]

    def skewed(self, m: Module, word: Value, name: str) -> list[Value]:
        return [delayed(m, digit, n, f"{name}{n}") for n, digit in enumerate(self._cut(word))]

    def aligned(self, m: Module, digits: Sequence[Value], name: str) -> Value:
        """The signed word, with its highest digit."""
        waiting = (delayed(m, each, self.skew - n, f"{name}{n}") for n, each in enumerate(digits))
        return Cat(waiting).as_signed()

    def added(
        self,
        m: Module,
        name: str,
        one: Sequence[Value],
        other: Sequence[Value],
        carry: Value | None = None,
    ) -> list[Value]:
        digits = []
        for number, (a, b) in enumerate(zip(one, other, strict=True)):
            # The carry enters below the lowest bit, so that one chain does all.
            total = a + b if carry is None else (Cat(carry, a) + Cat(1, b))[1:]
            total = registered(m, total, f"{name}_sum{number}")
            digits.append(total[:-1])
            carry = total[-1]
        return digits

    def summed(self, m: Module, name: str, words: Sequence[Sequence[Value]]) -> list[Value]:
        """By a tree of adders, with a clock for each level."""
        while len(words) > 1:
            pairs = [words[first : first + 2] for first in range(0, len(words), 2)]
            labels = (f"{name}_of_{len(words)}_{n}" for n in range(len(pairs)))
            words = [
                self.added(m, label, pair[0], pair[1])
                if pair[1:]
                else [registered(m, each, f"{label}_sum{n}") for n, each in enumerate(pair[0])]
                for label, pair in zip(labels, pairs, strict=True)
            ]
        return [*words[0]]

    def accumulated(
        self,
        m: Module,
        name: str,
        word: Sequence[Value],
        opens: Taps,
        start: int = 0,
        carry: Value | None = None,
    ) -> list[Value]:
        """The word added to the sum before, or to `start` if `opens`, which comes with it."""
        totals = [Signal(bits, name=f"{name}{n}") for n, bits in enumerate(self.widths)]
        lows = accumulate(self.widths, initial=0)
        before = [
            Mux(opens[n], (start >> low) % (1 << len(total)), total)
            for n, (total, low) in enumerate(zip(totals, lows, strict=False))
        ]
        m.d.comb += Cat(totals).eq(Cat(self.added(m, name, word, before, carry)))
        return [*totals]
