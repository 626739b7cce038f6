"""Writes what a job found: its data files, report.json and one self-contained page."""

import base64
from pathlib import Path
from typing import Any

import jinja2

import eigenlattice
from eigenlattice.cores.definition import Outcome
from eigenlattice.files.writing import write_csv, write_json
from eigenlattice.plots import png

FORMAT_VERSION = 1
_TABLE_ROWS, _TABLE_COLUMNS = 40, 16


def write_facts(folder: Path, facts: dict[str, Any]) -> None:
    stamp = {"format_version": FORMAT_VERSION, "version": eigenlattice.__version__}
    write_json(folder / "report.json", stamp | facts)


def write_report(
    folder: Path, title: str, outcome: Outcome, design: dict[str, str] | None = None
) -> None:
    """`design` describes the core that ran."""
    write_csv(folder / "output.csv", outcome.output)
    for name, table in outcome.tables.items():
        write_csv(folder / f"{name}.csv", table)
    write_facts(folder, outcome.facts | {"summary": outcome.summary, "warnings": outcome.warnings})
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader(__name__, "."), autoescape=True, trim_blocks=True
    )
    page = templates.get_template("page.html").render(
        title=title,
        version=eigenlattice.__version__,
        outcome=outcome,
        design=design,
        plots=[(plot, base64.b64encode(png(plot)).decode()) for plot in outcome.plots],
        files=sorted(path.name for path in folder.iterdir()),
        most_rows=_TABLE_ROWS,
        most_columns=_TABLE_COLUMNS,
    )
    (folder / "report.html").write_text(page, encoding="utf-8", errors="replace")
