"""Works out from its first lines how a text file spells its table."""

import csv
import re
from collections import Counter
from dataclasses import dataclass
from itertools import zip_longest

from eigenlattice.files.cells import DATE, MISSING, UNIT, looks_numeric, may_be_value

BLANKS = " "
"""The separator of columns that are set apart by any number of spaces or tabs."""
EMPTY_CELL = '""'
"""In a lone column, this tells an empty cell from a blank row."""


@dataclass(frozen=True)
class Layout:
    separator: str
    decimal: str | None
    """None if only whole numbers were seen."""
    names: list[str]
    units: list[str]
    """The row below the names, if it is no data."""
    ambiguous: list[str]
    """Names that may as well be the first row's values."""
    skip: int
    """Lines above the first row of data."""
    width: int
    """Cells in a row of the table, without trailing separators."""
    longest: int
    """The most cells in any row that was looked at."""


def find_layout(lines: list[str]) -> Layout | None:
    """None if the lines hold no numbers."""
    lines = ["NaN\n" if line.strip() == EMPTY_CELL else line for line in lines]
    separator = _separator(lines)
    split = _split(lines, separator)
    rows = [cells for _, cells in split]
    body = _body(rows)
    if not body or _is_lone_header(rows):
        return None
    width = Counter(map(_filled, body)).most_common(1)[0][0]
    counts = Counter(i for row in body for i, cell in enumerate(row) if looks_numeric(cell))
    numeric = [i for i, count in counts.items() if 2 * count >= max(counts.values())]
    dated = bool(DATE.match(body[-1][0]))
    start = next(n for n, row in enumerate(rows) if _is_data(row, numeric, dated) or row is body[0])
    names: list[str] = []
    units: list[str] = []
    headers = _headers(rows[:start], numeric, dated)
    if separator == BLANKS:  # Any other count of words is a title, or has spaces in its names.
        widths = set(map(len, rows[start:]))
        headers = {n: headers[n] for n in headers if len(_uncommented(rows[n], BLANKS)) in widths}
    ambiguous = {n: _possible_values(rows[n], rows[start:], numeric) for n in headers}
    header = max(
        headers,
        key=lambda n: (headers[n], not ambiguous[n], _reads_as_names(rows[n], numeric), n),
        default=None,
    )
    if header is not None:
        remarks = [n for n in headers if not ambiguous[n]]
        remarks += [n for n in range(start) if _is_remark(rows[n], dated)]
        start = next(n for n in range(header + 1, start + 1) if n not in remarks)
        names, units = rows[header], rows[header + 1] if start > header + 1 else []
    else:
        # A first row with bad cells is data too, and has to be reported as such.
        start = next((n for n in range(start) if _is_damaged(rows[n], numeric, dated)), start)
        if _numbers_its_columns(rows[start], body, numeric) or (dated and rows[start][0].isalpha()):
            names, start = rows[start], start + 1
    return Layout(
        separator=separator,
        decimal=_decimal(rows[start:], separator),
        names=_uncommented(names, separator),
        units=units,
        ambiguous=[] if header is None else ambiguous[header],
        skip=split[start - 1][0] if start else 0,
        width=max(_filled(names), width) if names else max(map(_filled, body)),
        longest=max(map(len, [names, *rows[start:]])),
    )


def _split(lines: list[str], separator: str) -> list[tuple[int, list[str]]]:
    """Each row's cells, after the number of the line on which it ends."""
    if separator == BLANKS:
        lines = [line.replace("\t", " ").strip() for line in lines]
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    return [(reader.line_num, [cell.strip() for cell in row]) for row in reader]


def _filled(row: list[str]) -> int:
    return next((n for n in range(len(row), 0, -1) if row[n - 1]), 0)


def _body(rows: list[list[str]]) -> list[list[str]]:
    """The later half of the rows with numbers, which is past any title."""
    with_numbers = [row for row in rows if any(map(looks_numeric, row))]
    return with_numbers[len(with_numbers) // 2 :]


def _is_lone_header(rows: list[list[str]]) -> bool:
    """As `Channel 1` is, with nothing below it."""
    first, *others = filter(any, rows)
    return not others and first[0][:1].isalpha()


def _separator(lines: list[str]) -> str:
    """The one that sets most numbers apart. A comma loses ties: it may be a decimal mark."""
    lines = [line for line in lines if line.strip()]
    tail = [line for line in lines if re.search(r"\d", line)]
    tail = tail[len(tail) // 2 :]

    def numbers(separator: str) -> int:
        counts = [sum(map(looks_numeric, row)) for _, row in _split(tail, separator) if row[1:]]
        return sum(counts) if 2 * sum(map(bool, counts)) >= len(tail) else 0

    scores = {separator: numbers(separator) for separator in "\t;|,"}
    if scores[","] and _has_only_decimal_commas(lines, tail):
        del scores[","]
    if any(scores.values()):
        return max(scores, key=scores.__getitem__)
    return BLANKS if numbers(BLANKS) else ";"


def _has_only_decimal_commas(lines: list[str], tail: list[str]) -> bool:
    """Whether `1,25` is one number, not two."""
    cell = r"[-+]?\d+(,\d+([eE][-+]?\d+)?)?"
    if not all(re.fullmatch(rf"{cell}(\s+{cell})*", line.strip()) for line in tail):
        return False
    first = next(n for n, line in enumerate(lines) if re.match(r"\s*[-+]?\d", line))
    if first and "," in lines[first - 1]:
        return False
    if any(re.search(r",0\d|-0,|,\d+\s+[-\d]", line) for line in lines[first:]):
        return True
    # One name above is a header, unless many decimals would have shown a 0,05 by now.
    lengths = {len(line.strip().partition(",")[2]) for line in tail} - {0}
    return first > 0 and (len(tail) < 30 or len(lengths) == 1)


def _decimal(rows: list[list[str]], separator: str) -> str | None:
    columns = [list(filter(looks_numeric, cells)) for cells in zip_longest(*rows, fillvalue="")]
    cells = [cell for column in columns for cell in column]
    commas = sum(cell.rfind(",") > cell.rfind(".") for cell in cells)
    points = sum(cell.rfind(".") > cell.rfind(",") for cell in cells)
    if not (commas or points or separator == ","):
        return None
    # A mark that may group thousands is not taken, so that its first cell is refused.
    if commas > points:
        return "." if separator != ";" and _groups_thousands(",", columns) else ","
    return "," if separator == ";" and _groups_thousands(".", columns) else "."


def _groups_thousands(mark: str, columns: list[list[str]]) -> bool:
    """As in 1,234 above 987, with nothing like 0,5 anywhere."""
    marked = [column for column in columns if any(mark in cell for cell in column)]
    cells = [cell for column in marked for cell in column]
    whole = re.compile(rf"[-+]?(0|[1-9]\d{{0,2}}([{mark}]\d{{3}})*)")
    return all(map(whole.fullmatch, cells)) and any(len(cell.lstrip("-")) == 3 for cell in cells)


def _cells(row: list[str], columns: list[int]) -> list[str]:
    return [row[index] if index < len(row) else "" for index in columns]


def _is_data(row: list[str], numeric: list[int], dated: bool) -> bool:
    return all(map(looks_numeric, _cells(row, numeric))) and (not dated or not row[0][:1].isalpha())


def _is_damaged(row: list[str], numeric: list[int], dated: bool) -> bool:
    if not row or _is_comment(row):
        return False
    if dated and DATE.match(row[0]) and len(row) > max(numeric):
        return True
    return any(looks_numeric(cell) or MISSING.fullmatch(cell) for cell in _cells(row, numeric))


def _is_units(row: list[str]) -> bool:
    """Also true of a blank row."""
    only_dashes = set(row) - {""} == {"-"}
    return not only_dashes and all(UNIT.fullmatch(cell.strip("'")) for cell in row)


def _is_comment(row: list[str]) -> bool:
    return " ".join(row).startswith("# ")


def _is_remark(row: list[str], dated: bool) -> bool:
    """Under a header of several rows, pandas names its dates in a row of their own."""
    return _is_units(row) or _is_comment(row) or (dated and _filled(row) == 1 and row[0].isalpha())


def _headers(above: list[list[str]], numeric: list[int], dated: bool) -> dict[int, int]:
    """The rows that could be the header, with how many of the numeric columns each names."""
    headers: dict[int, int] = {}
    for number, row in enumerate(above):
        cells = _cells(row, numeric)
        named = sum(bool(cell) and not MISSING.fullmatch(cell) for cell in cells)
        has_values = any(map(looks_numeric, cells)) or (dated and row and DATE.match(row[0]))
        if re.match(r"# [\w ]+: ", " ".join(row)):  # Settings, as in Octave's `# columns: 2`.
            headers = {n: count for n, count in headers.items() if not _is_comment(above[n])}
        elif len(row) > max(numeric) and named >= max(1, len(cells) - 1) and not has_values:
            headers[number] = named
    return headers


def _possible_values(row: list[str], data: list[list[str]], numeric: list[int]) -> list[str]:
    """The row's cells in the numeric columns, if every one of them may be a value."""
    columns = zip(*(_cells(each, numeric) for each in [row, *data]), strict=True)
    return _cells(row, numeric) if all(may_be_value(c[0], c[1:]) for c in columns) else []


def _reads_as_names(row: list[str], numeric: list[int]) -> bool:
    """Units and other remarks on the columns repeat themselves."""
    cells = _cells(row, numeric)
    return len(set(cells)) == len(cells) and not _is_units(row[: max(numeric) + 1])


def _numbers_its_columns(row: list[str], body: list[list[str]], numeric: list[int]) -> bool:
    """Whether this is a header such as `time,400,410`, or the 0, 1, 2 that pandas writes."""
    corner = not looks_numeric(row[0])
    cells = row[corner : _filled(row)]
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


def _uncommented(names: list[str], separator: str) -> list[str]:
    """numpy.savetxt starts its header with `# `."""
    if separator == BLANKS and names[:1] == ["#"]:
        return names[1:]
    return [name.removeprefix("# ") for name in names[:1]] + names[1:]
