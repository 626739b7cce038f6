"""The list of cores. A new core is its own files and one entry here."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING

from eigenlattice.golden.errors import InputError

if TYPE_CHECKING:
    from eigenlattice.cores.definition import CoreDefinition

CORES = {
    "eigenfilter": "Streaming PCA by the Generalized Hebbian Algorithm",
    "tanh": "tanh, sigmoid or any smooth function from a table",
    "lattice": "Normalized lattice-ladder neuron: an IIR filter that can learn",
}


def load(name: str) -> CoreDefinition:
    """Import a core only when it is used, so that commands start at once."""
    if name not in CORES:
        raise InputError(f"no core {name!r}; choose from {', '.join(CORES)}")
    return import_module(f"{__name__}.{name}").DEFINITION
