"""The `eigenfilter` core: the streaming design, or Lam and Mak's with `--preset paper`."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from eigenlattice.cores import paper_eigenfilter as paper
from eigenlattice.cores.definition import CoreDefinition, Job
from eigenlattice.cores.eigenfilter.design import describe, design
from eigenlattice.cores.eigenfilter.options import Options, RunOptions
from eigenlattice.cores.eigenfilter.preparation import Preparation, PreparedJob, Saved
from eigenlattice.golden.eigenfilter.parameters import EigenfilterParameters, require_size
from eigenlattice.golden.errors import InputError
from eigenlattice.golden.paper_eigenfilter.parameters import PaperParameters
from eigenlattice.golden.parameters import Parameters

if TYPE_CHECKING:
    from eigenlattice.flow.parts import Part
    from eigenlattice.hw.core import Core
    from eigenlattice.table import Table

DEFAULT_SIZES = {"streaming": (4, 2), "paper": (3, 3)}


class EigenfilterDefinition(CoreDefinition):
    options = Options
    run_options = RunOptions

    def parameters(self, options: Options, part: Part | None = None) -> Parameters:
        saved = Saved.read(options)
        inputs, components = _size(options, saved)
        if options.preset == "paper":
            return paper.parameters(inputs, components, options, options.epochs, saved)
        return design(inputs, components, options, saved, part)

    def restore(self, kind: str, values: dict[str, Any]) -> Parameters:
        for parameters in (EigenfilterParameters, PaperParameters):
            if kind == parameters.kind:
                return parameters.from_dict(values)
        raise InputError(f"this release has no eigenfilter of the kind {kind!r}")

    def circuit(self, parameters: Any) -> Core:
        if isinstance(parameters, PaperParameters):
            from eigenlattice.hw.paper_eigenfilter.core import PaperEigenfilter

            return PaperEigenfilter(parameters)
        from eigenlattice.hw.eigenfilter.core import Eigenfilter

        return Eigenfilter(parameters)

    def describe(self, parameters: Any) -> dict[str, str]:
        return (paper.describe if isinstance(parameters, PaperParameters) else describe)(parameters)

    def job(
        self,
        table: Table,
        options: Options,
        run_options: RunOptions,
        read: Callable[[Path], Table],
        loaded: Any = None,
    ) -> Job:
        from eigenlattice.cores.eigenfilter.job import StreamingJob

        if isinstance(loaded, PaperParameters):
            options = replace(options, preset="paper")
        elif loaded and options.preset == "paper":
            raise InputError("the board holds the streaming eigenfilter, not --preset paper")
        saved = Saved.read(options)
        found, table = table, table.matched(saved.columns if saved else ())
        preparation = Preparation.of(table, run_options, saved)
        table = preparation.apply(table)
        inputs, components = _size(options, saved, len(table.names), loaded)
        job = (
            paper.job(table, components, options, options.epochs, saved, loaded)
            if options.preset == "paper"
            else StreamingJob(
                table, loaded or design(inputs, components, options, saved), options, saved
            )
        )
        return PreparedJob(job, preparation, options.preset, found)


def _size(
    options: Options, saved: Saved | None, columns: int | None = None, loaded: Any = None
) -> tuple[int, int]:
    """The inputs and components on which the data, options, saved weights and board all agree."""
    sources = {
        "the data have {}": (columns, None),
        "the options ask for {}": (options.inputs, options.components),
        "the weights are for {}": saved.size if saved else (None, None),
        "the board's design has {}": (loaded.inputs, loaded.components) if loaded else (None, None),
    }
    size: list[int] = []
    for axis, noun in enumerate(("inputs", "components")):
        default = min([DEFAULT_SIZES[options.preset][axis], *size])
        claims = {text: n for text, both in sources.items() if (n := both[axis]) is not None}
        if len(set(claims.values())) > 1:
            told = (text.format(f"{count} {noun}") for text, count in claims.items())
            raise InputError(", but ".join(told))
        size.append(next(iter(claims.values()), default))
    inputs, components = size
    require_size(inputs, components)
    return inputs, components


DEFINITION = EigenfilterDefinition()
