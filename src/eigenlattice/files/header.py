"""Tells the header, and whatever else stands above a table, from its first row of data."""

import re
from collections import Counter
from dataclasses import dataclass, field

from eigenlattice.files.cells import DATE, MISSING, UNIT, looks_numeric, may_be_value

Row = list[str]


@dataclass(frozen=True)
class Header:
    start: int
    """The first row of data."""
    names: Row = field(default_factory=list)
    units: Row = field(default_factory=list)
    """The row below the names, if it is no data."""
    ambiguous: Row = field(default_factory=list)
    """Names that may as well be the first row's values."""
    skipped: list[int] = field(default_factory=list)
    """Rows of words below the names, which may as well be samples gone wrong."""


def find_header(rows: list[Row], body: list[Row], spaced: bool) -> Header:
    """`body` holds rows that are surely data. `spaced` cells have only blanks between them."""
    shape = _Shape(body)
    start = next(n for n, row in enumerate(rows) if shape.is_data(row) or row is body[0])
    named = shape.naming_rows(rows[:start])
    if spaced:  # Any other count of words is a title, or has spaces in its names.
        widths = set(map(len, rows[start:]))
        named = {n: named[n] for n in named if len(_uncommented(rows[n], spaced)) in widths}
    if not named:
        # A first row with bad cells is data too, and has to be reported as such.
        start = next((n for n in range(start) if shape.is_damaged(rows[n])), start)
        first = rows[start]
        if _numbers_its_columns(first, body, shape.numeric) or (shape.dated and first[0].isalpha()):
            return Header(start + 1, _uncommented(first, spaced))
        return Header(start)

    ambiguous = {n: shape.possible_values(rows[n], rows[start:]) for n in named}
    remarks = {n for n in range(start) if shape.is_remark(rows[n])}
    words = {n for n in named if not ambiguous[n]} - remarks

    def end(header: int) -> int:
        return next(n for n in range(header + 1, start + 1) if n not in remarks and n not in words)

    best = max(
        named, key=lambda n: (named[n], not ambiguous[n], end(n), shape.reads_as_names(rows[n]), n)
    )
    below = range(best + 1, end(best))
    return Header(
        start=below.stop,
        names=_uncommented(rows[best], spaced),
        units=rows[below[0]] if below else [],
        ambiguous=ambiguous[best],
        skipped=[n for n in below if n in words],
    )


class _Shape:
    """Which columns hold numbers, and whether the first holds dates."""

    def __init__(self, body: list[Row]) -> None:
        counts = Counter(i for row in body for i, cell in enumerate(row) if looks_numeric(cell))
        self.numeric = [i for i, count in counts.items() if 2 * count >= max(counts.values())]
        self.dated = bool(DATE.match(body[-1][0]))
        self._width = max(self.numeric) + 1

    def is_data(self, row: Row) -> bool:
        numbers = all(map(looks_numeric, _cells(row, self.numeric)))
        return numbers and not (self.dated and row[0][:1].isalpha())

    def is_damaged(self, row: Row) -> bool:
        return not _is_comment(row) and (
            self._has_values(row) or any(map(MISSING.fullmatch, _cells(row, self.numeric)))
        )

    def is_remark(self, row: Row) -> bool:
        """Under a header of several rows, pandas names its dates in a row of their own."""
        names_dates = self.dated and bool(row) and row[0].isalpha() and not any(row[1:])
        return names_dates or _is_units(row) or _is_comment(row)

    def naming_rows(self, above: list[Row]) -> dict[int, int]:
        """The rows that could be the header, with how many of the numeric columns each names."""
        found: dict[int, int] = {}
        fewest = max(1, len(self.numeric) - 1)
        for number, row in enumerate(above):
            named = sum(not MISSING.fullmatch(cell) for cell in _cells(row, self.numeric) if cell)
            if re.match(r"# [\w ]+: ", " ".join(row)):  # Settings, as in Octave's `# columns: 2`.
                found = {n: count for n, count in found.items() if not _is_comment(above[n])}
            elif len(row) >= self._width and named >= fewest and not self._has_values(row):
                found[number] = named
        return found

    def possible_values(self, row: Row, data: list[Row]) -> Row:
        """The row's cells in the numeric columns, if every one of them may be a value."""
        cells = _cells(row, self.numeric)
        columns = ([_cells(each, [index])[0] for each in data] for index in self.numeric)
        return cells if all(map(may_be_value, cells, columns)) else []

    def reads_as_names(self, row: Row) -> bool:
        """Units and other remarks on the columns repeat themselves."""
        cells = _cells(row, self.numeric)
        return len(set(cells)) == len(cells) and not _is_units(row[: self._width])

    def _has_values(self, row: Row) -> bool:
        has_date = self.dated and len(row) >= self._width and bool(DATE.match(row[0]))
        return has_date or any(map(looks_numeric, _cells(row, self.numeric)))


def filled(row: Row) -> int:
    """Cells, without the empty ones at the end."""
    return next((n for n in range(len(row), 0, -1) if row[n - 1]), 0)


def _cells(row: Row, columns: list[int]) -> Row:
    return [row[index] if index < len(row) else "" for index in columns]


def _is_units(row: Row) -> bool:
    """Also true of a blank row."""
    only_dashes = set(row) - {""} == {"-"}
    return not only_dashes and all(UNIT.fullmatch(cell.strip("'")) for cell in row)


def _is_comment(row: Row) -> bool:
    return " ".join(row).startswith("# ")


def _numbers_its_columns(row: Row, body: list[Row], numeric: list[int]) -> bool:
    """Whether this is a header such as `time,400,410`, or the 0, 1, 2 that pandas writes."""
    corner = not looks_numeric(row[0])
    cells = row[corner : filled(row)]
    if not cells or not all(re.fullmatch("[0-9]{1,9}", cell) for cell in cells):
        return False
    numbers = list(map(int, cells))
    if corner and 0 in numeric:
        if not row[0] or MISSING.fullmatch(row[0]):
            return not row[0] and numbers == list(range(len(cells)))
        return len(cells) > 1 and numbers == sorted(set(numbers))
    counts = numbers[0] <= 1 and numbers == list(range(numbers[0], numbers[0] + len(cells)))
    fractions = all(re.search("[.,]", cell) for each in body for cell in _cells(each, numeric))
    return counts and fractions and len(cells) > 1 and len(body) >= 4


def _uncommented(names: Row, spaced: bool) -> Row:
    """numpy.savetxt starts its header with `# `."""
    if spaced and names[:1] == ["#"]:
        return names[1:]
    return [name.removeprefix("# ") for name in names[:1]] + names[1:]
