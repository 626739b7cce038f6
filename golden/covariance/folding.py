"""How the multipliers are shared, and the blocks of samples and the sums that follow from it."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from eigenlattice.golden.covariance.instructions import WORD_BITS
from eigenlattice.golden.covariance.schedule import Pace

PRODUCT_FRACTION = 30
"""Of a product of two samples. The count and the plain sums are products with a constant 1."""


class Product(NamedTuple):
    """The sum at `row` and `column` takes (x[left[0]] + sign x[left[1]]) times the sum of x[right].

    Each side has one input or two.
    """

    row: int
    column: int
    left: tuple[int, ...]
    right: tuple[int, ...]
    sign: int = 1


def bits_for(count: int) -> int:
    """Of an index to so many things."""
    return (count - 1).bit_length()


@dataclass(frozen=True)
class Folding:
    """A complex core is a real one with twice the inputs and twice the components.

    The inputs form groups of `width`. A square of `width` x `width` multipliers sums the products
    of two groups over a block of samples, and then turns to the next pair of groups. One group
    needs only a triangle. Another `neurons` x `width` multipliers make the scores.
    """

    inputs: int
    components: int
    """Both count real numbers."""
    complex: bool
    width: int
    neurons: int
    lanes: int
    """Samples in a transfer."""
    rebuilds: bool
    """Whether the scores go back through the weights, for a residual or a reconstruction."""
    solver_dsps: int
    paired: bool = False
    """Whether each multiplier of a tile takes two samples at once, by Winograd's identity."""

    @property
    def groups(self) -> int:
        return -(-self.inputs // self.width)

    @property
    def passes(self) -> int:
        """Over the groups, for all the scores."""
        return -(-self.components // self.neurons)

    @property
    def tiles(self) -> int:
        """Pairs of groups."""
        return self.groups * (self.groups + 1) // 2

    @property
    def corners(self) -> list[tuple[int, int]]:
        """Each tile's first row and column, in their order: from the diagonal to the left."""
        tops = range(0, self.inputs, self.width)
        return [(top, left) for top in tops for left in range(top, -1, -self.width)]

    @property
    def can_pair(self) -> bool:
        return self.groups > 1 and self.width > 2

    def sums_surplus(self, row: int, column: int) -> bool:
        """Whether this multiplier gives up its product on the diagonal, for its row's surplus."""
        return self.paired and column == (row + 1) % self.width

    @property
    def shortest_interval(self) -> int:
        return max(-(-self.tiles // (1 + self.paired)), self.groups * self.passes)

    @property
    def is_fast(self) -> bool:
        """Whether it spends registers on its clock rate."""
        return Pace(self.solver_dsps).is_fast

    @property
    def winograd(self) -> bool:
        """Whether a Hermitian product takes two multipliers, and not four."""
        return self.complex and self.groups == 1

    @cached_property
    def products(self) -> tuple[Product, ...]:
        """Of each multiplier in the first tile.

        Winograd's identity gives x y* from (a + d)(b + c) and (b - d)(a + c), for x = a + ib and
        y = c + id. The solver takes out the a b and c d that these also hold.
        """
        span = range(self.width)
        if not self.winograd:
            pairs = [(i, j) for i in span for j in span if j <= i or self.groups > 1]
            pairs.sort(key=lambda pair: not self.sums_surplus(*pair))
            return tuple(Product(i, j, (i,), (j,)) for i, j in pairs)
        pairs = [(a, c) for a in span[::2] for c in span[: a + 1 : 2]]
        return (
            *(Product(a, c, (a, c + 1), (a + 1, c)) for a, c in pairs),
            *(Product(a + 1, c, (a + 1, c + 1), (a, c), -1) for a, c in pairs if c < a),
            *(Product(a + 1, a + 1, (a,), (a + 1,)) for a in span[::2]),
        )

    @property
    def accumulators(self) -> int:
        """One for each product, one for each input of a group, and the count."""
        return len(self.products) + self.width + 1

    @property
    def slots(self) -> int:
        """Of the running sums."""
        return self.tiles * self.accumulators

    @property
    def tile_clocks(self) -> int:
        """The accumulators sum for so long. They empty one in each clock of the next tile."""
        return 1 << bits_for(self.accumulators)

    @property
    def block(self) -> int:
        """Transfers that the accumulators sum."""
        return self.tile_clocks << self.paired

    @property
    def path_dsps(self) -> int:
        weights = self.width * self.neurons * (1 + self.rebuilds)
        return self.lanes * (len(self.products) + weights)

    @property
    def dsps(self) -> int:
        return self.path_dsps + self.solver_dsps

    @property
    def count_bits(self) -> int:
        """The sums hold about 2^count_bits samples at most, which no solver's word can outgrow."""
        return WORD_BITS - 2 - PRODUCT_FRACTION - (3 * bits_for(self.inputs) + 1) // 2

    @property
    def guard_step(self) -> int:
        """The solver gets the sums of few samples with one or two times this many more bits."""
        room = self.count_bits - 1 - bits_for(self.block * self.lanes)
        return max(0, min((self.count_bits - 2) // 3, room // 2))

    @property
    def guard_limits(self) -> tuple[int, int]:
        """A count of under 2^limit samples before a block leaves room for each step."""
        return self.count_bits - 1 - self.guard_step, self.count_bits - 1 - 2 * self.guard_step

    @property
    def least_count_bits(self) -> int:
        """With its guard bits, the count is never under 2^this."""
        return min(2 * self.guard_step, self.count_bits - 2 - self.guard_step)
