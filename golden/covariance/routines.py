"""The solver's routines: power iteration with deflation, written as matrix products."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from eigenlattice.golden.covariance.folding import PRODUCT_FRACTION, Folding, bits_for
from eigenlattice.golden.covariance.instructions import (
    FRACTION,
    ONE,
    WORD_BITS,
    Half,
    Index,
    Instruction,
    Operand,
    inverse_roots,
)
from eigenlattice.golden.covariance.layout import Matrix, MemoryMap, Triangle
from eigenlattice.golden.covariance.schedule import Pace, TimedRoutine, scheduled
from eigenlattice.golden.eigenfilter.parameters import WEIGHT

ROUTINES = ("restart", "load", "settle", "update")
SETTLING_BITS = 9
"""`settle` raises the covariance to the power 2^9, which shrinks a part 5% weaker by e^-25."""
MOST_STEPS = 16
"""Of that power, this much at most comes from products with a vector, and the rest from squares."""
POWER_BITS = 32
"""A power of the covariance starts this large, since each square may halve it."""
LOW_DIGIT_BITS = 20
"""The mean has two digits, since an offset's square must cancel to far below one step."""
LEAST_RIDGE = 1 << 11
WEIGHT_SURPLUS = FRACTION - WEIGHT.fraction

I, J, T = Index.ROW, Index.COLUMN, Index.TERM  # noqa: E741
I2, J2, T2 = Index.TWICE_ROW, Index.TWICE_COLUMN, Index.TWICE_TERM


def variance_fraction(folding: Folding) -> int:
    """Of the eigenvalues. They are divided by the count, and no factor may exceed 1."""
    return PRODUCT_FRACTION + min(14, folding.least_count_bits)


class Routines:
    """The memory and the instructions of one core's solver.

    `update` takes two steps for each component. `settle` finishes the job. `load` takes over
    weights that the host has written, and `restart` the initial ones. Each ends by publishing.
    """

    def __init__(self, folding: Folding) -> None:
        self._folding, self._size = folding, folding.inputs
        self._parts = parts = 2 if folding.complex else 1
        self._count = count = folding.components // parts
        self._each = I2 if folding.complex else I
        """The row of each component's weights."""
        self.layout = memory = MemoryMap(folding)
        self._covariance = Triangle(memory.sums, Half.LOWER)
        self._one = memory.constant(ONE)
        self._ridge, self._trace, self._inverse, self._scale = (memory.scalar() for _ in range(4))
        self._square, self._gain, self._faint = (memory.scalar() for _ in range(3))
        self._digits, self._weights = memory.matrix(2 * parts), memory.matrix(folding.components)
        self._guesses, self._halfway = memory.matrix(count), memory.matrix(count)
        self._images, self._overlaps = memory.matrix(max(2, count)), memory.matrix(2)
        self._unit, self._eigenvalues = memory.matrix(1), memory.matrix(1)
        self._powers = memory.matrix(self._size + 1)
        """Two symmetric matrices: one in the upper triangle, and one below it."""
        self._roots = memory.table(inverse_roots().tolist())
        self._seeds = memory.matrix(count, _seeds(count, self._size))
        self.initial = memory.matrix(count + 1)
        """Takes the weights after reset, and a row for the mean."""
        self._code: list[Instruction] = []
        self._routines = {name: self._written(getattr(self, f"_{name}")) for name in ROUTINES}
        self.pace = Pace(folding.solver_dsps, memory.words)

    def __getitem__(self, name: str) -> list[Instruction]:
        return self._routines[name]

    def schedule(self, name: str) -> TimedRoutine:
        return scheduled(self._routines[name], self.pace, self.layout.pitch, self.layout.words)

    @cached_property
    def update_clocks(self) -> int:
        return self.schedule("update").clocks

    def _written(self, routine: Callable[[], None]) -> list[Instruction]:
        self._code = []
        routine()
        return self._code

    # The routines.

    def _update(self) -> None:
        # The ridge goes by the trace of the update before, and so need not wait for this one's.
        self._centre(ridged=True)
        self._copy(self._faint(), self._trace(), 2.0**-10)
        self._guess(2.0**-21)
        # There is one exponent. This order lets the first steps fill the waits of the second.
        self._first_step(0)
        for k in range(self._count):
            if k + 1 < self._count:
                self._first_step(k + 1)
            image = self._images.at(k)
            self._multiply(image, self._covariance, self._guesses.at(k), measures=not k)
            self._orthonormalize(k, image)
            self._eigenvalue(k, self._halfway.at(k))
        self._publish()

    def _first_step(self, k: int) -> None:
        """A cheap one: once against the weights as they stand, and to a length of 1 or less.

        What that leaves of the strong components would swamp a faint one, so a ridge holds the
        faint ones still until the second step.
        """
        guess, image, size = self._guesses.at(k), self._halfway.at(k), self._size
        self._multiply(image, self._covariance, guess, measures=not k)
        if k:
            self._remove_earlier(k, image, image, self._overlaps.at(1))
            self._emit(guess(J), self._faint(), guess(J), image, columns=size, measures=True)
        shift = (bits_for(size) + 1) // 2
        self._normalized(guess(J), self._one(), (guess if k else image)(J), shift, columns=size)

    def _settle(self) -> None:
        covariance, image = self._covariance, self._images
        self._centre(ridged=False)
        self._add_ridge()
        self._guess(2.0**-8)
        for k in range(self._count):
            weights = self._weights.at(self._parts * k)
            self._orthonormalize(k, self._dominant(self._guesses.at(k)))
            self._polish(k, weights)
            self._multiply(image, covariance, weights)
            self._eigenvalue(k, image)
            if k + 1 < self._count:
                self._deflate(weights, image)
        self._publish()

    def _load(self) -> None:
        memory = self.layout
        shape: dict[str, Any] = {"rows": self._count, "columns": self._size}
        weights, mean = memory.weights(self._each, J), memory.mean(J)
        eigenvalues, variance = memory.eigenvalues(J), memory.variance()
        # The host writes only the low bits of a word, so these are read as factors.
        finer = memory.constant(ONE << WEIGHT_SURPLUS)
        self._emit(self._weights(self._each, J), finer(), weights, **shape)
        self._emit(weights, self._one(), weights, publishes=True, **shape)
        self._emit(mean, self._one(), mean, publishes=True, columns=self._size)
        self._copy(eigenvalues, eigenvalues, publishes=True, columns=self._count)
        self._copy(variance, variance, publishes=True)
        self._publish_turned()
        if self._folding.complex:
            self._turn(self._weights.at(1), self._weights, I2, self._count)

    def _restart(self) -> None:
        memory, zero = self.layout, self.layout.constant(0)()
        shape: dict[str, Any] = {"rows": self._count, "columns": self._size}
        self._copy(memory.weights(self._each, J), self.initial(I, J), **shape)
        self._copy(memory.mean(J), self.initial.at(self._count)(J), columns=self._size)
        self._copy(memory.eigenvalues(J), zero, columns=self._count)
        self._copy(memory.variance(), zero)
        self._copy(self._trace(), zero)
        self._load()

    # From the sums to the covariance, times the count.

    def _centre(self, ridged: bool) -> None:
        """C = S - s s' / n in place, and its trace."""
        sums, totals, digits = self.layout.sums, self.layout.totals, self._digits
        self._copy(totals.at(1)(J), totals(J), 2.0**-LOW_DIGIT_BITS, columns=self._size)
        self._divide()
        if self._folding.complex:
            self._pair_up()
        if ridged:
            self._add_ridge()
        if self._folding.complex:
            for rows in (totals, digits):
                self._turn(rows.at(2), rows, I, 2)
            for part in range(2):
                self._less_products(sums.at(part), totals.at(0, part)(T, I2), digits(T, J2), 4)
            self._fill_pairs()
        else:
            self._less_products(sums, totals(T, I), digits(T, J), 2)
        diagonal, inputs = T2 if self._folding.complex else T, self._size // self._parts
        self._copy(self._trace(), sums(diagonal, diagonal), terms=inputs)
        if ridged:
            self._copy(self._trace(), self._ridge(), -1, start=self._trace, terms=inputs)

    def _divide(self) -> None:
        """1 / n from the table and a series, and the mean s / n in two digits."""
        memory, size, one = self.layout, self._size, self._one
        count, totals, digits, inverse = memory.count, memory.totals, self._digits, self._inverse
        error, rest = self._gain, self._unit
        self._copy(count(), count(), measures=True)
        self._find_root(count, 1)
        self._normalized(error(), self._roots(), count(), start=one, subtract=True, looks_up=True)
        self._copy(inverse(), self._roots(), looks_up=True)
        self._emit(error(), error(), error(), start=error)
        self._emit(inverse(), inverse(), error(), start=inverse)
        unit_variance = memory.constant(2 << variance_fraction(self._folding))
        self._normalized(self._scale(), one(), unit_variance())
        self._normalized(digits(J), inverse(), totals(J), columns=size)
        self._emit(rest(J), count(), digits(J), start=totals, subtract=True, columns=size)
        self._normalized(digits.at(1)(J), inverse(), rest(J), -LOW_DIGIT_BITS, columns=size)

    def _less_products(self, matrix: Matrix, a: Operand, b: Operand, terms: int) -> None:
        """Over the lower triangle, or over one part of each complex number in it."""
        paired = a.column > T
        result, size = (matrix(I2, J2), self._size // 2) if paired else (matrix(I, J), self._size)
        self._emit(result, a, b, start=matrix, subtract=True, terms=terms, **_triangle(size))

    def _pair_up(self) -> None:
        """The real and imaginary parts of x x*, in the left column of each 2 x 2 block."""
        sums, triangle = self.layout.sums, _triangle(self._size // 2)
        real, imaginary, corner = sums, sums.at(1), sums.at(1, 1)
        steps = [(real, corner(I2, J2), 1), (imaginary, sums.at(0, 1)(I2, J2), -1)]
        if self._folding.winograd:
            steps = [(real, corner(I2, I2), -1), (imaginary, corner(I2, I2), -1)]
            steps += [(real, corner(J2, J2), -1), (imaginary, corner(J2, J2), 1)]
        for part, other, sign in steps:
            self._copy(part(I2, J2), other, sign, start=part, **triangle)

    def _fill_pairs(self) -> None:
        """A complex number acts on a pair as the matrix [[re, -im], [im, re]]."""
        sums, size = self.layout.sums, self._size // 2
        self._copy(sums.at(1, 1)(I2, J2), sums(I2, J2), **_triangle(size))
        self._copy(sums.at(1)(I2, I2), self.layout.constant(0)(), rows=size)
        self._copy(sums.at(0, 1)(I2, J2), sums.at(1)(I2, J2), -1, **_triangle(size))

    def _add_ridge(self) -> None:
        """C + e I has the same eigenvectors, and no null space in which a weight could vanish.

        e outweighs the rounding of the words, of the weights and of the mean.
        """
        memory, ridge, size = self.layout, self._ridge, self._size
        gain = memory.constant(ONE >> 16)
        self._emit(ridge(), memory.count(), memory.constant(size)(), start=self._trace, gain=gain)
        self._copy(ridge(), ridge(), 2.0**-17, start=memory.constant(LEAST_RIDGE))
        self._copy(memory.sums(I, I), ridge(), start=memory.sums, rows=size)

    # The components.

    def _guess(self, share: float) -> None:
        """Each weight vector with a little of every direction, so that none can stick."""
        for k in range(self._count):
            guess, seed, weights = self._guesses.at(k), self._seeds.at(k), self._parts * k
            self._copy(guess(J), seed(J), share, self._weights.at(weights), columns=self._size)

    def _multiply(self, image: Matrix, matrix: Triangle, vector: Matrix, **how: Any) -> None:
        how |= {"columns": self._size, "terms": self._size}
        self._emit(image(J), matrix.whole(J), vector(T), **how)

    def _dominant(self, guess: Matrix) -> Matrix:
        """The guess times a high power of the covariance, at some scale."""
        size, growth = self._size, bits_for(self._size)
        steps = min(MOST_STEPS, 1 << size.bit_length() - 1)
        power, spare = Triangle(self._powers.at(1), Half.LOWER), Triangle(self._powers, Half.UPPER)
        how = {"measures": True, **_triangle(size)}
        self._copy(power.stored, self.layout.sums(I, J), **how)
        bits = WORD_BITS
        for _ in range(SETTLING_BITS - bits_for(steps)):
            if bits + 3 * growth >= WORD_BITS - 1:
                large = self.layout.constant(1 << POWER_BITS)
                self._normalized(power.stored, large(), power.stored, **how)
                bits = POWER_BITS
            self._normalized(spare.stored, power.whole(I), power.whole(J), terms=size, **how)
            power, spare, bits = spare, power, bits + growth
        image, other = self._images, self._images.at(1)
        self._multiply(image, power, guess, measures=True)
        for _ in range(steps - 1):
            self._multiply(other, power, image, measures=True, normalizes=True, shift=0)
            image, other = other, image
        return image

    def _orthonormalize(self, k: int, image: Matrix) -> None:
        """Component k is what the earlier ones leave of `image`, at unit length."""
        if k:
            self._remove_earlier(k, image, image, self._overlaps, measures=True)
        self._find_root(image, self._size)
        self._normalized(self._unit(J), self._roots(), image(J), looks_up=True, columns=self._size)
        self._polish(k, self._unit)

    def _remove_earlier(
        self, k: int, result: Matrix, vector: Matrix, overlaps: Matrix, **how: Any
    ) -> None:
        earlier, size, weights = self._parts * k, self._size, self._weights
        self._emit(overlaps(J), vector(T), weights(J, T), columns=earlier, terms=size)
        how |= {"columns": size, "terms": earlier, "subtract": True}
        self._emit(result(J), overlaps(T), weights(T, J), start=vector, **how)

    def _find_root(self, vector: Matrix, size: int) -> None:
        """After this, the table's entry times the normalized vector has a length near 1."""
        square = self._square
        self._normalized(square(), vector(T), vector(T), terms=size, measures=True)
        self._normalized(square(), square(), square(), root=True)

    def _polish(self, k: int, unit: Matrix) -> None:
        """Newton's step to a length of 1, u (3 - u . u) / 2, and a last pass against the others."""
        weights, gain = self._weights.at(self._parts * k), self._gain
        how: dict[str, Any] = {"subtract": True, "terms": self._size, "shift": FRACTION + 1}
        self._emit(gain(), unit(T), unit(T), self.layout.constant(ONE * 3 // 2), **how)
        if k:
            self._remove_earlier(k, weights, unit, self._overlaps, gain=gain)
        else:
            self._emit(weights(J), unit(J), gain(), columns=self._size)
        if self._folding.complex:
            self._turn(weights.at(1), weights, I, 1)

    def _eigenvalue(self, k: int, image: Matrix) -> None:
        weights, minus = self._weights.at(self._parts * k), self.layout.constant(-ONE)
        result = self._eigenvalues.at(0, k)
        self._emit(result(), image(T), weights(T), start=self._ridge, gain=minus, terms=self._size)

    def _deflate(self, weights: Matrix, image: Matrix) -> None:
        """(I - w w') C (I - w w') = C - g w' - w g', where g = C w - (w' C w / 2) w."""
        size, half = self._size, self._square
        self._emit(half(), image(T), weights(T), terms=size)
        self._copy(half(), half(), 0.5)
        self._emit(image(J), half(), weights(J), start=image, subtract=True, columns=size)
        if self._folding.complex:
            self._turn(image.at(1), image, I, 1)
        for one, other in ((I, J), (J, I)):
            self._less_products(self.layout.sums, image(T, one), weights(T, other), self._parts)

    def _publish(self) -> None:
        memory = self.layout
        how: dict[str, Any] = {"columns": self._size, "publishes": True}
        self._copy(memory.mean(J), self._digits(J), 2.0**-WEIGHT_SURPLUS, **how)
        for row in range(0, self._folding.components, self._parts):
            weights = self._weights.at(row)
            self._copy(memory.weights.at(row)(J), weights(J), 2.0**-WEIGHT_SURPLUS, **how)
        self._publish_turned()
        for source, result, columns in (
            (self._eigenvalues, memory.eigenvalues, self._count),
            (self._trace, memory.variance, 1),
        ):
            # The inverse reaches 2, which a factor cannot hold. The scale makes up for the half.
            self._emit(result(J), source(J), self._inverse(), columns=columns, shift=FRACTION + 1)
            self._emit(result(J), result(J), self._scale(), columns=columns, publishes=True)

    def _publish_turned(self) -> None:
        if self._folding.complex:
            weights = self.layout.weights
            self._turn(weights.at(1), weights, I2, self._count, publishes=True)

    # Forms of the one instruction.

    def _turn(self, result: Matrix, source: Matrix, row: Index, rows: int, **how: Any) -> None:
        """Complex rows times i."""
        how |= {"rows": rows, "columns": self._size // 2}
        self._copy(result(row, J2), source.at(0, 1)(row, J2), -1, **how)
        self._copy(result.at(0, 1)(row, J2), source(row, J2), **how)

    def _copy(
        self,
        result: Operand,
        source: Operand,
        factor: float = 1,
        start: Matrix | None = None,
        **how: Any,
    ) -> None:
        self._emit(result, source, self.layout.constant(int(factor * ONE))(), start, **how)

    def _normalized(
        self, result: Operand, a: Operand, b: Operand, shift: int = 0, **how: Any
    ) -> None:
        self._emit(result, a, b, normalizes=True, shift=shift, **how)

    def _emit(
        self,
        result: Operand,
        a: Operand,
        b: Operand,
        start: Matrix | None = None,
        gain: Matrix | None = None,
        **how: Any,
    ) -> None:
        if start:
            how |= {"starts": True, "start": start.base, "gain": (gain or self._one).base}
        self._code.append(Instruction(result, a, b, **how))


def _triangle(size: int) -> dict[str, Any]:
    return {"rows": size, "columns": size, "triangle": True}


def _seeds(rows: int, columns: int) -> list[list[int]]:
    """Numbers with no pattern, of 1/4 to 3/4 in size: squares modulo a prime."""
    prime = 8_388_593
    hashes = (np.arange(1, rows * columns + 1) * 5_184_443 % prime) ** 2 % prime
    sizes = ONE // 4 + hashes // 2
    return np.where(hashes & 1, -sizes, sizes).reshape(rows, columns).tolist()
