"""Tells numbers that only label the rows (dates, times, row numbers) from signals."""

import re
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from eigenlattice.golden.formats import Floats

_DATE = re.compile(r"(.* )?(date|datum|datetime|timestamp)( .*)?")
_CALENDAR = re.compile(r"year|quarter|month|week|weekday|day|hour|minute")
_TIME = re.compile(r"(.* )?(time\w*|zeit)( .*)?|epoch|elapsed.*|seconds?|millis\w*|years?|days?")
_SHORT_TIME = re.compile(r"(t|ts|s|ms|sec)( .*)?")
_INDEX = re.compile(r"(.* )?(index|idx|id)|row( ?(number|no|names))?|unnamed")
_COUNTER = re.compile(r"(.* )?(n|i|k|no|nr|num|number|#)|samples?|frame|step|obs")
_FEWEST_ROWS = 8
"""Fewer values than this may be in order by chance."""


class _Series:
    def __init__(self, values: Floats) -> None:
        self.values = values[np.isfinite(values)]
        self.steps = np.diff(self.values)
        self.rising = bool((self.steps > 0).all())
        self.steadily_rising = self.rising and len(self.values) >= _FEWEST_ROWS

    @cached_property
    def whole(self) -> bool:
        return bool((self.values == np.rint(self.values)).all())

    @property
    def ordered(self) -> bool:
        return bool(self.steps.any() and (self.steps.min() >= 0 or self.steps.max() <= 0))

    @property
    def even(self) -> bool:
        return self.steadily_rising and np.ptp(self.steps) <= 0.01 * self.steps[0]

    @property
    def dated(self) -> bool:
        """Written as 20240131, or as Unix time in seconds or their thousandth parts."""
        if not self.ordered or len(self.values) < _FEWEST_ROWS:
            return False
        low, high = sorted(self.values[[0, -1]])
        if low > 1900_00_00 and high < 2100_00_00 and self.whole:
            return bool((self.values % 10000 <= 1231).all() and (self.values % 100 <= 31).all())
        return any(low > 1e9 * unit and high < 2.5e9 * unit for unit in (1, 1e3, 1e6, 1e9))


def axis_reason(name: str, values: Floats, first: bool, others: Sequence[Floats]) -> str:
    """What the column is, if it is no signal. `others` are the file's other numeric columns."""
    series = _Series(values)
    if len(series.values) < 2:
        return ""
    words = " ".join(re.findall(r"[a-z#]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()))
    # A lone ramp is a test signal, unless its name says otherwise.
    return _by_name(name, words, series, first) or (
        _by_values(name, series, first, others) if others else ""
    )


def _by_name(name: str, words: str, series: _Series, first: bool) -> str:
    if _DATE.fullmatch(words) and (series.whole or series.ordered):
        return "dates"
    if _CALENDAR.fullmatch(name.lower()) and series.whole:
        return "dates"
    if _TIME.fullmatch(words) and series.ordered:
        return "times"
    # T is as often a temperature.
    if _SHORT_TIME.fullmatch(words) and (series.even if name[0] == "T" else series.steadily_rising):
        return "times"
    if _INDEX.fullmatch(words) and series.whole and series.values.min() >= 0:
        shuffled = first and len(np.unique(series.values)) == len(series.values)
        return "row numbers" if series.ordered or shuffled else ""
    return ""


def _by_values(name: str, series: _Series, first: bool, others: Sequence[Floats]) -> str:
    if series.dated:
        return "dates"
    start = series.values[0]
    if not series.rising or start < 0:
        return ""
    counts = len(series.values) >= 3 and (series.steps == 1).all() and (first or start <= 1)
    if series.whole and (counts or _COUNTER.fullmatch(name.lower().strip("."))):
        return "row numbers"
    if first and not name and series.steadily_rising and not any(_Series(v).rising for v in others):
        return "row numbers" if series.whole else "times" if series.even else ""
    return ""
