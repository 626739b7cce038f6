"""The files that `generate` writes."""

import json

from eigenlattice.hw.export import Export
from eigenlattice.hw.manifest import manifest


def generated_files(
    export: Export, core_name: str, description: dict[str, str], extras: bool = False
) -> dict[str, str]:
    """The text of each file, by its path in the output folder."""
    facts = manifest(export, core_name, description)
    return {f"{export.name}.v": export.verilog, "manifest.json": json.dumps(facts, indent=2) + "\n"}
