"""Sledevic and Navakauskas's activation function: pass, table and saturation regions.

Their equations 3 and 4 as printed jump from 1 to 0.77 at s = 1. With s divided by 4 in both
regions the curve is continuous to 0.0016, and the errors are those of their Table I.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from eigenlattice.golden.formats import Codes, Floats, Format
from eigenlattice.golden.tanh.storage import RomPlan

INPUT = Format(22, 16)
OUTPUT = Format(16, 15)
PASS_END = 1 << INPUT.fraction
TABLE_END = 16 * PASS_END
PASS_SHIFT = INPUT.fraction - OUTPUT.fraction + 2
FIFTEENTH, FIFTEENTH_SHIFT = 0x11111, 20
"""(n + 1) * FIFTEENTH >> FIFTEENTH_SHIFT is n // 15 for every n below 2^20."""


def paper_curve(s: Floats) -> Floats:
    size = np.abs(s)
    return np.sign(s) * np.where(size <= 1, size / 4, np.where(size < 16, _table_region(size), 1))


def _table_region(s: Floats) -> Floats:
    return np.tanh(1.015 * s / 4)


@dataclass(frozen=True)
class PaperTable:
    """`entries`, a power of two, evenly spaced over [1, 16) and addressed by truncation."""

    gain: int
    entries: int

    @cached_property
    def values(self) -> Codes:
        return OUTPUT.quantise(_table_region(np.linspace(1, 16, self.entries, endpoint=False)))

    def __call__(self, codes: ArrayLike) -> Codes:
        s = np.abs(np.asarray(codes, dtype=np.int64)) * self.gain
        address = (s - PASS_END) * self.entries // (TABLE_END - PASS_END)
        looked_up = np.where(s < TABLE_END, self.values.take(address, mode="clip"), OUTPUT.highest)
        return np.sign(codes) * np.where(s <= PASS_END, s >> PASS_SHIFT, looked_up)

    def rom(self, lanes: int = 1) -> RomPlan:
        return RomPlan(self.entries, OUTPUT.bits - 1, lanes, in_logic=False)

    def dsps(self, lanes: int = 1) -> int:
        """One divides by 15. One more applies a gain that is no power of two."""
        return lanes * (1 + (self.gain.bit_count() > 1))
