"""Everything that decides the numbers of the eigenfilter's covariance rule."""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import ClassVar

import numpy as np

from eigenlattice.golden.covariance.folding import Folding, bits_for
from eigenlattice.golden.covariance.instructions import SOLVER_DSPS
from eigenlattice.golden.covariance.routines import Routines, variance_fraction
from eigenlattice.golden.eigenfilter.parameters import OUTPUT_BITS, SAMPLE, WEIGHT, require_size
from eigenlattice.golden.errors import InputError, require_range
from eigenlattice.golden.formats import Codes, Field, Format
from eigenlattice.golden.parameters import Parameters
from eigenlattice.golden.registers import Register, RegisterMap

MOST_REAL_INPUTS = 128
"""A longer sum could overflow the solver's DSPs, and its matrices fit no part."""
MOST_SAMPLES_PER_CLOCK = 16
MEMORY_BITS = 24
DEFAULT_MEMORY = 4096
VARIANCE_BITS = 54
EMITS = {
    "scores": "The sample's score on each component.",
    "residual": "The sample, less the mean and the first `removed` components.",
    "reconstruction": "The mean, and the first `removed` components of the sample.",
}
HANDOVER_CLOCKS = 40
"""Allowed for the pipelines from a block's end to the solver, and from it to the weights."""
PAIRING_CLOCKS = 16
"""Allowed for taking the surplus out of paired sums."""

routines_for = lru_cache(maxsize=16)(Routines)


@dataclass(frozen=True)
class CovarianceParameters(Parameters):
    kind: ClassVar[str] = "covariance_eigenfilter"
    model_name: ClassVar[str] = "eigenlattice.golden.covariance.model:CovarianceModel"

    inputs: int
    components: int
    """With `complex`, both count complex numbers."""
    complex: bool = False
    emit: str = "scores"
    samples_per_clock: int = 1
    width: int | None = None
    """Real inputs handled in one clock; None is all of them."""
    neurons: int | None = None
    """Real scores made at once; None is all of them."""
    solver_dsps: int = 4
    paired: bool = False
    """Whether a folded core's multipliers each take two stored samples at once."""
    interval: int | None = None
    """Clocks for each transfer, which the solver counts on; None is as few as the folding takes."""
    track: bool = False
    freeze: bool = False
    memory: int = DEFAULT_MEMORY
    """These three are their registers after reset."""
    weights: tuple[tuple[int, ...], ...] | None = None
    """Codes to start from: a row for each component, then one for the mean."""

    def __post_init__(self) -> None:
        require_size(self.inputs, self.components)
        folding = self.folding
        if folding.inputs > MOST_REAL_INPUTS:
            raise InputError(
                f"the covariance rule takes at most {MOST_REAL_INPUTS} real inputs or "
                f"{MOST_REAL_INPUTS // 2} complex ones, not {self.inputs}"
            )
        if self.emit not in EMITS:
            raise InputError(f"the output is one of {', '.join(EMITS)}, not {self.emit!r}")
        if self.solver_dsps not in SOLVER_DSPS:
            raise InputError(f"the solver takes one of {SOLVER_DSPS} DSPs, not {self.solver_dsps}")
        require_range("the samples in a clock", folding.lanes, 1, MOST_SAMPLES_PER_CLOCK)
        require_range("the width", folding.width, 1, folding.inputs)
        require_range("neurons", folding.neurons, 1, folding.components)
        require_range("the interval", self.clocks_per_transfer, folding.shortest_interval, 1 << 20)
        require_range("the memory", self.memory, 2, (1 << MEMORY_BITS) - 1)
        if folding.lanes > 1 and folding.shortest_interval > 1:
            raise InputError("a core that takes several samples in a clock cannot be folded")
        if self.paired and not folding.can_pair:
            raise InputError("samples can be paired only in two groups of three inputs, or more")
        if self.weights is not None:
            if [len(row) for row in self.weights] != [folding.inputs] * (self.components + 1):
                raise InputError(
                    f"the weights are not for {self.inputs} inputs and {self.components} components"
                )
            self.registers["weights"].checked(self.weights[:-1])
            self.registers["mean"].checked(self.weights[-1])

    @property
    def module_name(self) -> str:
        """Either rule drops into a design that was made for the other."""
        return "eigenlattice_eigenfilter"

    @property
    def parts(self) -> int:
        """Real numbers in each value."""
        return 2 if self.complex else 1

    @cached_property
    def folding(self) -> Folding:
        inputs, components = self.parts * self.inputs, self.parts * self.components
        return Folding(
            inputs,
            components,
            self.complex,
            inputs if self.width is None else self.width,
            components if self.neurons is None else self.neurons,
            self.samples_per_clock,
            self.emit != "scores",
            self.solver_dsps,
            self.paired,
        )

    @property
    def routines(self) -> Routines:
        return routines_for(self.folding)

    @property
    def clocks_per_transfer(self) -> int:
        return self.folding.shortest_interval if self.interval is None else self.interval

    @property
    def update_clocks(self) -> int:
        """From the end of a block until weights that know of it are ready."""
        folding = self.folding
        summing = folding.tiles * folding.tile_clocks if folding.groups > 1 else folding.lanes
        summing += folding.paired * PAIRING_CLOCKS
        return summing + folding.accumulators + self.routines.update_clocks + HANDOVER_CLOCKS

    @property
    def update_blocks(self) -> int:
        """From one update of the weights to the next. It outlasts the solver at the full rate, so
        gaps in the stream cannot change the result."""
        return -(-self.update_clocks // (self.folding.block * self.clocks_per_transfer))

    @property
    def update_samples(self) -> int:
        return self.update_blocks * self.folding.block * self.samples_per_clock

    @property
    def samples_per_transfer(self) -> int:
        return self.samples_per_clock

    @property
    def is_linear(self) -> bool:
        return True

    @property
    def output(self) -> Format:
        """Holds the length of any centred sample, which is under 2 sqrt(real inputs)."""
        return Format(OUTPUT_BITS, OUTPUT_BITS - 2 - (bits_for(self.folding.inputs) + 1) // 2)

    @property
    def variance(self) -> Format:
        return Format(VARIANCE_BITS, variance_fraction(self.folding))

    @property
    def initial_state(self) -> Codes:
        """The weights after reset, then a row for the mean."""
        if self.weights is not None:
            return np.array(self.weights, dtype=np.int64)
        # Rows of the DCT-IV are orthonormal, and neither even nor odd. A chirp widens their beams.
        row, column = np.ogrid[: self.components, : self.inputs]
        rows = np.sqrt(2 / self.inputs) * np.cos(np.pi * (row + 0.5) * (column + 0.5) / self.inputs)
        if self.complex:
            rows = (rows * np.exp(1j * np.pi * column**2 / self.inputs)).view(np.float64)
        return np.vstack([WEIGHT.quantise(rows), np.zeros(self.folding.inputs, dtype=np.int64)])

    @property
    def initial_memory(self) -> Codes:
        """The solver's memory at power-on."""
        routines = self.routines
        words = np.zeros(routines.layout.words, np.int64)
        words[list(routines.layout.contents)] = list(routines.layout.contents.values())
        for number, row in enumerate(self.initial_state):
            words[routines.initial.at(number).base :][: len(row)] = row
        return words

    @property
    def input_fields(self) -> tuple[Field, ...]:
        count = self.samples_per_clock * self.folding.inputs
        return (Field("x", SAMPLE, count, "One sample of each input.", self.complex),)

    @property
    def output_fields(self) -> tuple[Field, ...]:
        folding = self.folding
        count = folding.lanes * (folding.inputs if folding.rebuilds else folding.components)
        return (Field("y", self.output, count, EMITS[self.emit], self.complex),)

    @cached_property
    def registers(self) -> RegisterMap:
        folding, shown = self.folding, "as of the last snapshot, `settle` or write."
        removed = Register(
            "removed",
            "rw",
            "How many of the components leave the residual and make up the reconstruction.",
            bits=self.components.bit_length(),
            initial=self.components,
        )
        lanes = Register(
            "lanes",
            "rw",
            "How many samples of each transfer are learned from: the first, and at least one.",
            bits=folding.lanes.bit_length(),
            initial=folding.lanes,
        )
        return RegisterMap(
            Register(
                "freeze",
                "rw",
                "1 stops learning. Any write also puts the newest weights to use.",
                initial=int(self.freeze),
            ),
            Register(
                "track",
                "rw",
                "1 forgets over `memory` samples, to follow change; 0 keeps all.",
                initial=int(self.track),
            ),
            Register("restart", "w", "Forgets all samples, and returns to the initial weights."),
            Register("snapshot", "w", "Copies the newest weights, mean and variances."),
            Register(
                "mean",
                "rw",
                f"The mean of each input, {shown}",
                format=WEIGHT,
                count=folding.inputs,
                complex=self.complex,
            ),
            Register(
                "weights",
                "rw",
                f"The components, row by row, {shown}",
                format=WEIGHT,
                count=self.components * folding.inputs,
                complex=self.complex,
            ),
            Register(
                "eigenvalues",
                "r",
                "The variance along each component, from the same snapshot.",
                format=self.variance,
                count=self.components,
            ),
            Register(
                "total_variance",
                "r",
                "The sum of the inputs' variances, from the same snapshot.",
                format=self.variance,
            ),
            Register(
                "settle",
                "w",
                "Finishes solving on the samples so far, uses the result and takes a snapshot.",
            ),
            Register(
                "memory",
                "rw",
                "With `track`, the sums halve after each half of this many samples.",
                bits=MEMORY_BITS,
                initial=self.memory,
            ),
            *[removed] * folding.rebuilds,
            *[lanes] * (folding.lanes > 1),
        )
