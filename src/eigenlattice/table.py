"""Named columns of numbers, as read from or written to a user's file."""

from dataclasses import dataclass

from eigenlattice.golden.formats import Floats


@dataclass(frozen=True)
class Table:
    names: tuple[str, ...]
    values: Floats
    """One row for each sample, one column for each name; every value is finite."""
    sample_rate: float | None = None
    """In Hz, where the file states it."""
    left_out: tuple[str, ...] = ()
    """Each column of the file that is no signal, with the reason."""
    row_names: tuple[str, ...] = ()
    """Labels for the rows of a small result table."""
