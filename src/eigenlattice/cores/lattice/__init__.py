"""The `lattice` core: a lattice-ladder neuron that is a fixed filter, or learns one."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from eigenlattice.cores.definition import CoreDefinition, Job
from eigenlattice.cores.lattice.design import describe, fixed_core, learning_core
from eigenlattice.cores.lattice.neurons import Neurons
from eigenlattice.cores.lattice.options import Options, RunOptions, column_names
from eigenlattice.golden.errors import InputError
from eigenlattice.golden.lattice.parameters import LatticeParameters

if TYPE_CHECKING:
    from eigenlattice.flow.parts import Part
    from eigenlattice.hw.core import Core
    from eigenlattice.table import Table


class LatticeDefinition(CoreDefinition):
    options = Options
    run_options = RunOptions

    def parameters(self, options: Options, part: Part | None = None) -> LatticeParameters:
        if options.learns:
            return learning_core(options)
        return fixed_core(Neurons.of(options), options.channels, options.accuracy)

    def restore(self, kind: str, values: dict[str, Any]) -> LatticeParameters:
        return LatticeParameters.from_dict(values)

    def circuit(self, parameters: LatticeParameters) -> Core:
        from eigenlattice.hw.lattice.core import Neuron

        return Neuron(parameters)

    def describe(self, parameters: LatticeParameters) -> dict[str, str]:
        return describe(parameters)

    def columns(self, options: Options, run_options: RunOptions) -> list[str]:
        held_back = [] if run_options.test else column_names(run_options.test_columns)
        return options.targets + held_back

    def job(
        self,
        table: Table,
        options: Options,
        run_options: RunOptions,
        read: Callable[[Path], Table],
        loaded: Any = None,
    ) -> Job:
        if options.targets:
            from eigenlattice.cores.lattice.learning import LearningJob

            return LearningJob(table, options, run_options, read, loaded)
        if given := run_options.given() + ["learn"] * options.learn:
            raise InputError(f"--{given[0].replace('_', '-')} needs --target, the column to learn")
        from eigenlattice.cores.lattice.filtering import FilterJob

        return FilterJob(table, options, loaded)


DEFINITION = LatticeDefinition()
