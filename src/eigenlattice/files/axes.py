"""Tells numbers that only label the rows (dates, times, row numbers) from signals."""

import re
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from eigenlattice.golden.formats import Floats

_DATE = re.compile(r"(.* )?(date|datum|datetime|timestamp)( .*)?")
_CALENDAR = re.compile(r"year|quarter|month|week|weekday|day|hour|minute")
_TIME = re.compile(
    r"(.* )?(time\w*|zeit)( .*)?|epoch|elapsed.*|seconds?|millis\w*|micros|years?|days?"
)
_IN_SECONDS = re.compile(r"(.*[(\[]|(.* )?in )?([mnuµ]?s|(?i:sec|seconds?|time))[)\]]?|X_Value")
"""A unit, or a name that ends in it. LabVIEW calls its times X_Value."""
_SHORT_TIME = re.compile(r"(t|ts|s|ms|sec)( .*)?")
_INDEX = re.compile(r"(.* )?(index|idx|id)|row( ?(number|no|names))?|unnamed")
_COUNTER = re.compile(r"(.* )?(n|i|k|no|nr|num|number|#)|samples?|frame|step|obs")
_FEWEST_ROWS = 8
"""Fewer values than this may be in order by chance."""


class _Series:
    def __init__(self, values: Floats) -> None:
        finite = np.isfinite(values)
        self.values = values if finite.all() else values[finite]
        up, down = self.values[1:] > self.values[:-1], self.values[1:] < self.values[:-1]
        self.rising, self.ordered = bool(up.all()), bool(up.any() != down.any())
        self.steadily_rising = self.rising and len(self.values) >= _FEWEST_ROWS

    @cached_property
    def whole(self) -> bool:
        return bool((self.values == np.rint(self.values)).all())

    @property
    def even(self) -> bool:
        """Times that were written with few digits stray from their line by part of a step."""
        if not self.steadily_rising:
            return False
        line, step = np.linspace(self.values[0], self.values[-1], len(self.values), retstep=True)
        return bool(
            np.ptp(np.diff(self.values)) <= 0.01 * step or np.ptp(self.values - line) < step / 2
        )

    @property
    def dated(self) -> bool:
        """Written as 20240131, or as Unix time in seconds or their thousandth parts."""
        if not self.ordered or len(self.values) < _FEWEST_ROWS:
            return False
        low, high = sorted(self.values[[0, -1]])
        if low > 1900_00_00 and high < 2100_00_00 and self.whole:
            return bool((self.values % 10000 <= 1231).all() and (self.values % 100 <= 31).all())
        return any(low > 1e9 * unit and high < 2.5e9 * unit for unit in (1, 1e3, 1e6, 1e9))


def axis_reason(name: str, unit: str, values: Floats, first: bool, others: Sequence[Floats]) -> str:
    """What the column is, if it is no signal. `others` are the file's other numeric columns."""
    series = _Series(values)
    if len(series.values) < 2:
        return ""
    if series.steadily_rising and (_IN_SECONDS.fullmatch(name) or _IN_SECONDS.fullmatch(unit)):
        return "times"
    if name == "TRIGGER" and np.isin(series.values, (0, 1)).all():  # Vivado's logic analyser's.
        return "trigger marks"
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
    if not series.rising:
        return ""
    start, end, rows = series.values[0], series.values[-1], len(series.values)
    numbers = series.whole and start >= 0
    counts = rows >= 3 and end - start == rows - 1 and (first or start <= 1)
    if numbers and (counts or _COUNTER.fullmatch(name.lower().strip("."))):
        return "row numbers"
    if first and not name and series.steadily_rising and not any(_Series(v).rising for v in others):
        return "row numbers" if numbers else "times" if series.even else ""
    return ""
