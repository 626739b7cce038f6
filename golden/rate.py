"""Learning rates that need no tuning and no division.

A rule's step is its gradient divided by the energy of its signal over a window of samples, with
that energy rounded down to a power of two. Doubling the window halves the rate, so a window that
grows with the sample count anneals as 1/t.
"""

from typing import NamedTuple

DITHER_TAPS = (22, 17)
"""x^23 + x^18 + 1, a shift register of maximal length."""
DITHER_STATE_BITS = DITHER_TAPS[0] + 1
DITHER_SEED = 0x2B5A3C


class Schedule(NamedTuple):
    """Each member is a base-2 logarithm."""

    first_window: int
    last_window: int
    tracking_window: int
    windows_per_stage: int
    """The window doubles each time the sample count reaches this many windows."""

    @property
    def count_bits(self) -> int:
        return self.last_window + self.windows_per_stage
