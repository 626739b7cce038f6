"""Writes a core's Verilog, its manifest and the files that go with them."""

from pathlib import Path

from eigenlattice import cores
from eigenlattice.hw.export import Export
from eigenlattice.hw.integration import generated_files


def write_sources(folder: Path, core_name: str, export: Export, extras: bool = False) -> None:
    description = cores.load(core_name).describe(export.core.parameters)
    for name, text in generated_files(export, core_name, description, extras).items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")
