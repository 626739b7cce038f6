"""A long stream, sent in pieces."""

from collections.abc import Callable

import numpy as np

from eigenlattice.golden.formats import Codes, Flags, column_formats
from eigenlattice.golden.parameters import Parameters


def streamed_in_pieces(
    stream: Callable[[Codes, Flags | None], Codes],
    next_rows: Callable[[], int],
    parameters: Parameters,
    samples: Codes,
    last: Flags | None,
) -> Codes:
    """All the outputs. `stream` is never given an empty piece."""
    outputs = np.empty((len(samples), len(column_formats(parameters.output_fields))), np.int64)
    piece = slice(0, 0)
    while piece.stop < len(samples):
        piece = slice(piece.stop, piece.stop + next_rows())
        outputs[piece] = stream(samples[piece], None if last is None else last[piece])
    return outputs
