"""Where everything lies in the solver's memory."""

from collections.abc import Sequence
from typing import NamedTuple

from eigenlattice.golden.covariance.folding import Folding, Product, bits_for
from eigenlattice.golden.covariance.instructions import Half, Index, Operand


class Matrix(NamedTuple):
    """Rows that lie `pitch` words apart."""

    base: int
    pitch: int

    def at(self, row: int = 0, column: int = 0) -> Matrix:
        """The matrix that starts there."""
        return Matrix(self.base + row * self.pitch + column, self.pitch)

    def __call__(self, *indices: Index) -> Operand:
        """Its first word, a word of its first row, or a word by row and column."""
        row, column = (Index.NONE, Index.NONE, *indices)[-2:]
        return Operand(self.base, row, column)


class Triangle(NamedTuple):
    """A symmetric matrix."""

    matrix: Matrix
    half: Half

    @property
    def stored(self) -> Operand:
        """Each word once, for an instruction whose column runs as far as its row."""
        indices = (Index.ROW, Index.COLUMN)
        return self.matrix(*indices[:: 1 if self.half == Half.LOWER else -1])

    def whole(self, row: Index) -> Operand:
        """A row, term by term."""
        return Operand(self.matrix.base, row, Index.TERM, self.half)


class Sum(NamedTuple):
    address: int
    product: Product
    """The input after the last is the constant 1."""


class MemoryMap:
    """What the solver shares with the rest of the core, and an allocator for its own variables.

    What it publishes comes first: the weights, the mean, the eigenvalues and the total variance.
    A complex component has two rows of weights, w and then i w.
    """

    def __init__(self, folding: Folding) -> None:
        self._folding = folding
        self.pitch = 1 << bits_for(folding.inputs)
        self.words = 0
        self.contents: dict[int, int] = {}
        self._constants: dict[int, Matrix] = {}
        self._spare: list[int] = []
        self.weights = self.matrix(folding.components)
        self.mean, self.eigenvalues, self.variance = (self.matrix(1) for _ in range(3))
        self.published_words = self.words
        self.count = self.scalar()
        self.totals = self.matrix(4 if folding.complex else 2)
        """The sum of each input, and rows that the solver makes of it."""
        self.sums = self.matrix(folding.inputs)

    def matrix(self, rows: int, contents: Sequence[Sequence[int]] = ()) -> Matrix:
        matrix = Matrix(self.words, self.pitch)
        self.words += rows * self.pitch
        for number, row in enumerate(contents):
            self.contents.update(enumerate(map(int, row), matrix.at(number).base))
        return matrix

    def table(self, values: Sequence[int]) -> Matrix:
        return self.matrix(-(-len(values) // self.pitch), [values])

    def scalar(self) -> Matrix:
        if not self._spare:
            self._spare = [*range(self.matrix(1).base, self.words)]
        return Matrix(self._spare.pop(0), self.pitch)

    def constant(self, value: int) -> Matrix:
        if value not in self._constants:
            self._constants[value] = self.scalar()
            self.contents[self._constants[value].base] = value
        return self._constants[value]

    def drained(self) -> list[Sum | None]:
        """What leaves the accumulators in each clock, tile by tile. The count is the very last."""
        folding = self._folding
        width, one = folding.width, folding.inputs
        sums: list[Sum | None] = []
        for top, left in folding.corners:
            for each in folding.products:
                row, column = top + each.row, left + each.column
                if row < column and folding.sums_surplus(each.column, each.row):
                    row, column = column, row
                product = Product(row, column, (row,), (column,)) if folding.groups > 1 else each
                given_up = top == left and folding.sums_surplus(each.row, each.column)
                wanted = column <= row < one and not given_up
                sums.append(Sum(self.sums.at(row, column).base, product) if wanted else None)
            for row in range(top, top + width):
                total = Sum(self.totals.at(0, row).base, Product(one, row, (row,), (one,)))
                sums.append(total if left == top and row < one else None)
            sums.append(None)
        sums[-1] = Sum(self.count.base, Product(one, one, (one,), (one,)))
        return sums
