"""Choosing a folding from a budget of DSPs, of clocks or of a part, without building it."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple, Protocol

from eigenlattice.golden.covariance.folding import Folding, bits_for
from eigenlattice.golden.covariance.instructions import LIMB_BITS, LIMBS, SOLVER_DSPS, WORD_BITS
from eigenlattice.golden.covariance.parameters import (
    VARIANCE_BITS,
    CovarianceParameters,
    routines_for,
)
from eigenlattice.golden.covariance.schedule import Pace
from eigenlattice.golden.eigenfilter.parameters import OUTPUT_BITS, SAMPLE, WEIGHT
from eigenlattice.golden.errors import InputError
from eigenlattice.golden.target import BLOCK_RAM_BITS, MOST_WORDS_IN_LUTS, block_rams

MOST_DSPS = 740
"""Of the largest Artix-7, which is the budget where none is given."""
ROUTABLE = 0.85
"""The share of a part's LUTs and flip-flops that a core may plan to use."""
SOLVER_SHARES = {1: 0, 4: 10, 8: 48, 16: 96}
"""A solver with so many DSPs keeps pace with a sample path of at least so many."""
MOST_SOLVER_RAMS = 64
"""Each term of a solver has its own copy of the memory, so a large one keeps to fewer terms."""
SPARE = 7 / 8
"""The solver may use this share of a slow stream's clocks. The rest lets the core catch up."""
INSTRUCTION_BITS = 126
SHAPE = ("width", "neurons", "solver_dsps", "paired")


class Room(Protocol):
    """What a part has to offer."""

    @property
    def name(self) -> str: ...
    @property
    def dsps(self) -> int: ...
    @property
    def block_rams(self) -> int: ...
    @property
    def luts(self) -> int: ...
    @property
    def flip_flops(self) -> int: ...


class Estimate(NamedTuple):
    dsps: int
    block_rams: int
    luts: int
    flip_flops: int


def needs(folding: Folding) -> Estimate:
    """The DSPs, and an estimate from above of the rest."""
    layout, lanes, width = routines_for(folding).layout, folding.lanes, folding.width
    copies, terms = 1 + folding.rebuilds, Pace(folding.solver_dsps).terms
    outputs = lanes * (folding.inputs if folding.rebuilds else folding.components) * OUTPUT_BITS
    sum_bits = 2 * SAMPLE.bits + 2 + bits_for(folding.block * lanes)
    # Each lane has a queue of sums. Winograd's products each take a sum too.
    sums = folding.accumulators * sum_bits * lanes
    sums += (folding.winograd + folding.paired) * lanes * len(folding.products) * 2 * SAMPLE.bits
    waiting = (folding.groups > 1) * folding.inputs * SAMPLE.bits

    slots = folding.slots
    rams = _solver_rams(folding) + block_rams(INSTRUCTION_BITS, 1024) + 1
    rams += block_rams(VARIANCE_BITS, 2 * layout.published_words)
    rams += block_rams(WORD_BITS, slots) + block_rams(bits_for(layout.words) + 2, slots)
    if folding.groups > 1:
        stored = 2 * folding.tile_clocks * folding.groups
        rams += (2 << folding.paired) * block_rams(SAMPLE.bits * width, stored)
    if folding.paired:
        rams += 2 * block_rams(sum_bits, folding.inputs) + block_rams(BLOCK_RAM_BITS, slots)
    if folding.rebuilds:
        rams += lanes * width * 2 * (folding.groups + width + folding.neurons > 12)
    flip_flops = 1300 + 800 * terms + sums + waiting + 3 * outputs
    flip_flops += lanes * width * (150 + 250 * folding.rebuilds)
    luts = 1200 + 550 * terms + sums + waiting + 3 * outputs + lanes * width * 70 * copies

    tables = width * (folding.neurons * copies + 1)
    flip_flops += 2 * WEIGHT.bits * tables
    if folding.shortest_interval > 1:
        words = 2 << bits_for(folding.groups) + bits_for(folding.passes)
        in_luts = words <= MOST_WORDS_IN_LUTS
        rams += tables * block_rams(WEIGHT.bits, words) * (not in_luts)
        flip_flops += 2 * WEIGHT.bits * tables
        luts += tables * (4 + 24 * in_luts)
    correction = folding.paired * 16 * sum_bits
    luts, flip_flops = luts + correction, flip_flops + correction
    if folding.is_fast:
        # For the registers that carry signals across a large design, and their copies.
        flip_flops += folding.dsps * (40 + 60 * (folding.groups > 1))
    return Estimate(folding.dsps, rams, luts, flip_flops)


def _solver_rams(folding: Folding) -> int:
    """Each term reads two copies of the memory, limb by limb."""
    pace, words = Pace(folding.solver_dsps), routines_for(folding).layout.words
    limbs = block_rams(LIMB_BITS, words) + block_rams(LIMB_BITS + pace.is_fast, words)
    return pace.terms * LIMBS * limbs


def shortage(folding: Folding, part: Room) -> str | None:
    """What the part has too little of, in words."""
    if folding.dsps > part.dsps:
        return f"{folding.dsps} DSP48E1, and {part.name} has {part.dsps}"
    need = needs(folding)
    for what, wanted, offered, share in (
        ("RAMB18E1", need.block_rams, part.block_rams, 1),
        ("LUTs", need.luts, part.luts, ROUTABLE),
        ("flip-flops", need.flip_flops, part.flip_flops, ROUTABLE),
    ):
        if wanted > share * offered:
            return f"about {wanted:,} {what}, and {part.name} has room for {int(share * offered):,}"
    return None


def foldings(whole: Folding) -> Iterator[Folding]:
    """Each that is the smallest for its numbers of groups and passes, with a solver of one DSP."""

    def sizes(count: int) -> list[int]:
        return sorted(
            {-(-count // folds) for folds in range(1, 2 if whole.lanes > 1 else count + 1)}
        )

    for width in sizes(whole.inputs):
        for neurons in sizes(whole.components):
            yield (
                each := replace(whole, width=width, neurons=neurons, solver_dsps=1, paired=False)
            )
            if each.can_pair:
                yield replace(each, paired=True)


def _solvers(folding: Folding) -> Iterator[Folding]:
    """The solver that suits the sample path, and then each smaller one."""
    for dsps in reversed(SOLVER_DSPS):
        each = replace(folding, solver_dsps=dsps)
        suits = folding.path_dsps >= SOLVER_SHARES[dsps]
        if suits and (Pace(dsps).terms == 1 or _solver_rams(each) <= MOST_SOLVER_RAMS):
            yield each


def folded(
    parameters: CovarianceParameters,
    dsps: int | None = None,
    interval: int | None = None,
    part: Room | None = None,
) -> CovarianceParameters:
    """The smallest that takes a transfer every `interval` clocks, or else the fastest that fits.

    Raises InputError if there is none within `dsps` and the part.
    """
    if interval is not None and interval < 1:
        raise InputError(f"--interval must be at least 1, not {interval}")
    paths = [*foldings(parameters.folding)]
    if interval is None:
        paths.sort(key=lambda each: (each.shortest_interval, each.paired, each.dsps))
    else:
        paths = [each for each in paths if each.shortest_interval <= interval]
        # Pairs save DSPs, but cost much of everything else.
        paths.sort(key=lambda each: (each.paired, each.dsps, each.shortest_interval))
    budget = dsps if dsps is not None else part.dsps if part else MOST_DSPS
    if interval is not None and dsps is None and part is None:
        budget = paths[0].path_dsps + max(SOLVER_DSPS)

    for path in (each for each in paths if each.dsps <= budget):
        for each in _solvers(path):
            if each.dsps <= budget and not (part and shortage(each, part)):
                shape = {name: getattr(each, name) for name in SHAPE}
                return _paced(replace(parameters, interval=None, **shape), interval)

    least = min(paths, key=lambda each: each.dsps)
    what = f"the covariance rule for {parameters.inputs} inputs x {parameters.components}"
    if least.lanes > 1:
        what += f" at {least.lanes} samples a clock"
    elif interval is not None:
        what += f" at {interval} clock{'s' * (interval > 1)} a sample"
    lack = part and shortage(least, part)
    raise InputError(f"{what} needs {lack or f'{least.dsps} DSP48E1 or more, not {budget}'}")


def _paced(parameters: CovarianceParameters, allowed: int | None) -> CovarianceParameters:
    """Spare clocks go to the solver, until it takes a step for every two samples an input."""
    folding = parameters.folding
    if allowed is None or folding.lanes > 1:
        return parameters
    samples = -(-2 * parameters.inputs // folding.block) * folding.block
    useful = min(int(allowed * SPARE), -(-parameters.update_clocks // samples))
    return replace(parameters, interval=max(useful, folding.shortest_interval))
