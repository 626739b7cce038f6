"""Sums of products, written so that each runs down a cascade of DSP48E1."""

from collections.abc import Sequence
from typing import NamedTuple

from amaranth.hdl import Module, Value

from eigenlattice.hw.pipeline import delayed, registered

ACCUMULATOR_BITS = 48
"""A DSP48E1 adds no wider, and no sum here needs more."""


class Products(NamedTuple):
    """Makes (sum of coefficient * signal) >> `split`, plus an addend.

    A `deep` cascade uses all of a DSP48E1's registers, for the fastest clock. A shallow one has a
    register only at its end, for the shortest loop. With a `split`, a signal is too wide for one
    multiplier, and its low bits go through multipliers of their own first.
    """

    deep: bool = True
    split: int = 0

    def latency(self, pairs: int) -> int:
        if self.split:
            return self._replace(split=0).latency(2 * pairs) + (1 if self.deep else 2)
        return pairs + 2 if self.deep else 1

    def addend_time(self, pairs: int) -> int:
        """Clocks from the operands to the addend."""
        return self.latency(pairs) - 1 if self.split else 2 * self.deep

    def __call__(
        self, m: Module, pairs: Sequence[tuple[Value, Value]], addend: Value | None, name: str
    ) -> Value:
        if not self.split:
            return self._cascade(m, pairs, addend, 0, name)
        lows = [(coefficient, signal[: self.split]) for coefficient, signal in pairs]
        highs = [(coefficient, signal.shift_right(self.split)) for coefficient, signal in pairs]
        low = self._cascade(m, lows, None, 0, f"{name}_low").shift_right(self.split)
        total = self._cascade(m, highs, low, len(pairs) if self.deep else 1, f"{name}_high")
        return registered(m, total if addend is None else total + addend, name)

    def _cascade(
        self,
        m: Module,
        pairs: Sequence[tuple[Value, Value]],
        total: Value | None,
        late: int,
        name: str,
    ) -> Value:
        for number, (coefficient, signal) in enumerate(pairs):
            wait = late + (number + 1) * self.deep
            product = delayed(m, coefficient, wait, f"{name}_coefficient_{number}") * delayed(
                m, signal, wait, f"{name}_signal_{number}"
            )
            product = delayed(m, product, self.deep, f"{name}_product_{number}")
            total = product if total is None else (total + product)[:ACCUMULATOR_BITS].as_signed()
            if self.deep or number == len(pairs) - 1:
                total = registered(m, total, f"{name}_sum_{number}")
        return Value.cast(total)
