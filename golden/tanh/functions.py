"""The functions that are known by name."""

from typing import NamedTuple

import numpy as np

from eigenlattice.golden.formats import Floats
from eigenlattice.golden.tanh.table import Function


def sigmoid(x: Floats) -> Floats:
    return (1 + np.tanh(x / 2)) / 2


class Known(NamedTuple):
    function: Function
    integer_bits: int
    """Of an input that spans all that is of interest, with its sign."""
    levels_off: bool


KNOWN = {
    "tanh": Known(np.tanh, 4, levels_off=True),
    "sigmoid": Known(sigmoid, 5, levels_off=True),
    "sin": Known(np.sin, 3, levels_off=False),
    "cos": Known(np.cos, 3, levels_off=False),
}
