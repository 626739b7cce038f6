"""Long arrays, worked in pieces that stay in the processor's cache."""

from collections.abc import Callable

import numpy as np

_PIECE_VALUES = 1 << 15


def pieces(rows: np.ndarray) -> list[slice]:
    step = _PIECE_VALUES // rows.shape[1] + 1
    return [slice(start, start + step) for start in range(0, len(rows), step)]


def by_pieces(function: Callable[[np.ndarray], np.ndarray], rows: np.ndarray) -> np.ndarray:
    """`function(rows)`, for one that treats each row alone, with no temporary of the full size."""
    empty = function(rows[:0])
    results = np.empty((len(rows), *empty.shape[1:]), empty.dtype)
    for piece in pieces(rows):
        results[piece] = function(rows[piece])
    return results
