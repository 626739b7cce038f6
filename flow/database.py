"""Project X-Ray's description of a part, and nextpnr's chip database made from it."""

import csv
import json
from functools import cached_property
from pathlib import Path
from typing import Any

from eigenlattice.flow import tools
from eigenlattice.flow.parts import Part
from eigenlattice.golden.errors import InputError


class Database:
    def __init__(self, part: Part) -> None:
        self.part = part
        self.folder = tools.require_data(tools.BIT_DATABASE) / part.family
        self.part_folder = self.folder / part.name
        if not self.part_folder.is_dir():
            known = sorted(path.name for path in self.folder.glob(f"{part.name[:7]}*-1"))
            raise InputError(f"unknown part {part.name}; similar ones are {', '.join(known)}")

    @property
    def chip(self) -> Path:
        return tools.require_data(f"{tools.CHIP_DATABASES}/chipdb-{self.part.die}.bin")

    @cached_property
    def tiles(self) -> dict[str, dict[str, Any]]:
        return json.loads((self.folder / self.part.die / "tilegrid.json").read_bytes())

    @cached_property
    def pins(self) -> list[dict[str, str]]:
        """Each package pin with its `pin`, `bank`, `site`, `tile` and `pin_function`."""
        return list(csv.DictReader(self.lines(self.part_folder / "package_pins.csv")))

    def lines(self, file: str | Path) -> list[str]:
        """The lines of a file. The database leaves out files that would be empty."""
        path = self.folder / file
        return path.read_text().splitlines() if path.exists() else []
