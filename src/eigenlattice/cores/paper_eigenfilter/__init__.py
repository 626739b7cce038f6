"""The eigenfilter's `--preset paper`: Lam and Mak's design."""

from __future__ import annotations

from typing import TYPE_CHECKING

from eigenlattice.cores.paper_eigenfilter.options import PaperOptions, describe, parameters

if TYPE_CHECKING:
    from eigenlattice.cores.definition import Job
    from eigenlattice.cores.eigenfilter.preparation import Saved
    from eigenlattice.golden.paper_eigenfilter.parameters import PaperParameters
    from eigenlattice.table import Table

__all__ = ["PaperOptions", "describe", "job", "parameters"]


def job(
    table: Table,
    components: int,
    options: PaperOptions,
    epochs: int | None,
    saved: Saved | None,
    loaded: PaperParameters | None,
) -> Job:
    from eigenlattice.cores.paper_eigenfilter.training import PaperJob

    return PaperJob(table, components, options, epochs, saved, loaded)
