"""Adaptive signal-processing cores for Xilinx 7-series FPGAs."""

from importlib import import_module
from typing import TYPE_CHECKING

from eigenlattice.golden.errors import CheckError, EigenlatticeError, InputError, ToolError

if TYPE_CHECKING:
    from eigenlattice.api import Core, run
    from eigenlattice.cores.eigenfilter.estimator import StreamingPCA
    from eigenlattice.files import read_table
    from eigenlattice.results import Result
    from eigenlattice.session import Session
    from eigenlattice.table import Table

__all__ = [
    "CheckError",
    "Core",
    "EigenlatticeError",
    "InputError",
    "Result",
    "Session",
    "StreamingPCA",
    "Table",
    "ToolError",
    "read_table",
    "run",
]

# Imported on first use, so that the command line starts at once.
_HOMES = {
    "Core": "api",
    "Result": "results",
    "Session": "session",
    "StreamingPCA": "cores.eigenfilter.estimator",
    "Table": "table",
    "read_table": "files",
    "run": "api",
}


def __getattr__(name: str) -> object:
    if name == "__version__":
        return import_module("importlib.metadata").version(__name__)
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
