"""Tells numbers that only label the rows (dates, times, row numbers) from signals."""

import re
from collections.abc import Sequence

import numpy as np

from eigenlattice.golden.formats import Floats

_DATE = re.compile(r"date|datum|datetime|timestamp")
_CALENDAR = re.compile(r"year|quarter|month|week|weekday|day|hour|minute")
_TIME = re.compile(r"t|ts|time\w*|zeit|epoch|elapsed|s|sec|seconds?|ms|millis\w*|years?|days?")
_INDEX = re.compile(r"index|idx|id|rows?|rownames|unnamed")
_COUNTER = re.compile(r"n|i|k|no|nr|num|number|#|samples?|frame|step|obs")


def axis_reason(name: str, values: Floats, first: bool, others: Sequence[Floats]) -> str:
    """What the column is, if it is no signal. `others` are the file's other numeric columns."""
    values = values[np.isfinite(values)]
    if len(values) < 2:
        return ""
    words = re.findall(r"[a-z#]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())
    steps = np.diff(values)
    whole = bool((values == np.rint(values)).all())
    rising = bool((steps > 0).all())
    ordered = bool((steps >= 0).all() or (steps <= 0).all()) and values[0] != values[-1]

    def called(pattern: re.Pattern[str]) -> bool:
        return any(map(pattern.fullmatch, words[:1] + words[-1:]))

    if (called(_DATE) and (whole or ordered)) or (whole and _CALENDAR.fullmatch(name.lower())):
        return "dates"
    # A letter such as t may also name a signal, which is then seldom in order for long.
    if called(_TIME) and ordered and (len(values) >= 8 or len(words[0]) > 2):
        return "times"
    if whole and called(_INDEX) and (ordered or len(np.unique(values)) == len(values)):
        return "row numbers"
    if not others:
        return ""  # A lone ramp is a test signal.
    if whole and len(values) >= 3 and (steps == 1).all() and (first or values[0] in (0, 1)):
        return "row numbers"
    if whole and rising and called(_COUNTER):
        return "row numbers"
    if first and not name and rising and len(values) >= 8 and not any(map(_rises, others)):
        if np.ptp(steps) <= 0.01 * steps[0]:
            return "evenly spaced, so taken for times"
        if whole:
            return "row numbers or dates"
    return ""


def _rises(values: Floats) -> bool:
    return bool((np.diff(values) > 0).all())
