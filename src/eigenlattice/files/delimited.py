"""CSV, TSV and columns set apart by spaces."""

import csv
import io
import re
import warnings
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd

from eigenlattice.files.cells import DATE, MISSING, NUMBER, RUN_TOGETHER, looks_numeric
from eigenlattice.files.layout import BLANKS, EMPTY_CELL, Layout, find_layout
from eigenlattice.files.sheet import Column, Sheet, require_width
from eigenlattice.golden.errors import InputError
from eigenlattice.golden.formats import Flags

_SAMPLE_LINES = 400
_TOTAL = re.compile(
    r"((grand )?totals?|sum|mean|average|median|(min|max)(imum)?|st\.?d\.? ?(ev|dev)?|count):?",
    re.I,
)
_MOST_TOTALS = 8


def read(path: Path) -> Sheet:
    content = path.read_bytes()
    if b"\0" in content:
        raise InputError(f"{path} is not UTF-8 text; save it as CSV UTF-8, .npy, .mat or .wav")
    # Numbers are ASCII, so a name in another encoding costs its accents and nothing else.
    text = io.TextIOWrapper(io.BytesIO(content), encoding="utf-8-sig", errors="replace")
    lines = list(islice(text, _SAMPLE_LINES))
    require_width(path, max((line.count(mark) for line in lines for mark in ",;\t"), default=0))
    try:
        layout = find_layout(lines)
    except csv.Error as error:
        raise InputError(f"{path} is no table: {error}") from error
    if layout is None:
        raise InputError(f"{path} holds no rows of numbers")
    require_width(path, layout.width)
    if layout.decimal is None:  # As after a long silence.
        layout = replace(layout, decimal="," if re.search(rb",(?<=\d,)\d", content) else ".")
    text.seek(0)
    with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
        frame = _parsed(path, text, layout)
    rows = len(frame) - _closing_totals(frame)
    skipped = [f"line {line} (words below the header)" for line in layout.skipped_lines]
    skipped += [f"line {line} (totals)" for line in frame.index[rows:]]
    frame, header = frame.iloc[:rows], layout.header
    names, units = (row + [""] * layout.width for row in (header.names, header.units))
    return Sheet(
        str(path),
        [_column(names[i], units[i], frame[i], layout) for i in range(layout.width)],
        lines=frame.index.to_numpy(),
        skipped=skipped,
        ambiguous=header.ambiguous,
    )


def _parsed(path: Path, text: io.TextIOWrapper, layout: Layout) -> pd.DataFrame:
    """The rows that are not blank, indexed by their line."""
    for _ in range(layout.skip):
        text.readline()
    try:
        frame = pd.read_csv(
            text,
            sep=r"\s+" if layout.separator == BLANKS else layout.separator,
            decimal=layout.decimal or ".",
            header=None,
            names=range(layout.longest + 1),
            skipinitialspace=True,
            skip_blank_lines=False,
            keep_default_na=False,
            na_values=[""],
        )
    except pd.errors.ParserError as error:
        if long := re.search(r"line (\d+), saw", str(error)):
            raise _too_long(path, layout.skip + int(long[1]), layout) from error
        raise InputError(f"{path} is no table: is a quotation mark left open?") from error
    frame.index = pd.RangeIndex(layout.skip + 1, layout.skip + 1 + len(frame))
    filled = frame.notna().to_numpy()
    if (beyond := filled[:, layout.width :].any(axis=1)).any():
        raise _too_long(path, frame.index[int(beyond.argmax())], layout)
    kept: Flags = np.asarray(filled.any(axis=1))
    if layout.width == 1 and not kept.all():
        text.seek(0)
        kept |= np.array([line.strip() == EMPTY_CELL for line in text][-len(kept) :])
    return frame if kept.all() else frame.loc[kept]


def _too_long(path: Path, line: int, layout: Layout) -> InputError:
    return InputError(f"{path}: line {line} has more cells than the table's {layout.width}")


def _closing_totals(frame: pd.DataFrame) -> int:
    """How many rows at the end sum up the others."""
    tail = frame.tail(_MOST_TOTALS + 2).to_numpy()
    labelled = [any(_TOTAL.fullmatch(str(cell).strip()) for cell in row) for row in tail]
    count = sum(labelled)
    return count if count <= len(tail) - 2 and not any(labelled[: len(tail) - count]) else 0


def _column(name: str, unit: str, cells: pd.Series, layout: Layout) -> Column:
    def text(row: int) -> str:
        return "" if pd.isna(cells.iloc[row]) else str(cells.iloc[row]).strip()

    if unit in ("HEX", "OCTAL", "BINARY"):
        return Column(name, np.zeros(1), f"{unit}; export it in decimal")
    if cells.dtype.kind in "iuf":
        values = cells.to_numpy(np.float64)
        unusable = "empty" if np.isnan(values).all() else ""
        return Column(name, values, unusable, unit=unit, text=text)
    # pandas reads in pieces, and has made numbers of those in which it could.
    sample = [str(cell).strip() for cell in cells.iloc[:: len(cells) // _SAMPLE_LINES + 1]]
    sample = [cell for cell in sample if cell and not MISSING.fullmatch(cell)]
    numbers = [cell for cell in sample if looks_numeric(cell) or RUN_TOGETHER.match(cell)]
    if 2 * len(numbers) < len(sample):
        return Column(name, np.zeros(1), "dates" if DATE.match(sample[0]) else "text")
    # Swapping the marks leaves a point in a file of decimal commas unreadable, as it should be.
    marks = {".": ",", ",": "."} if layout.decimal == "," else {}
    spelling = str.maketrans({"\u2212": "-", **marks})

    def number(cell: object) -> float:
        plain = cell.strip().translate(spelling) if isinstance(cell, str) else str(cell)
        return float(plain) if NUMBER.fullmatch(plain) else np.nan

    return Column(name, np.array([number(cell) for cell in cells.tolist()]), unit=unit, text=text)
