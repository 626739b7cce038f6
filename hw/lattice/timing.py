"""When each of a sample's values appears."""

from typing import NamedTuple, Self

from eigenlattice.golden.lattice.parameters import LatticeParameters
from eigenlattice.hw.lattice.chain import Chain
from eigenlattice.hw.lattice.products import Products
from eigenlattice.hw.lattice.slots import Slots
from eigenlattice.hw.lattice.storage import read_latency

SATURATION_CLOCKS = 2


class Timing(NamedTuple):
    """Clocks from the sample's transfer."""

    chain: int
    """Time 0 of the lattice."""
    coefficients: list[int]
    """In the order of their registers."""
    taps: list[int]
    total: int
    y: int

    @classmethod
    def plan(
        cls,
        parameters: LatticeParameters,
        chain: Chain,
        products: Products,
        look_up: int,
        activation: int,
    ) -> Self:
        """`look_up` is the clocks from an angle to its sine, and `activation` those of tanh."""
        order, learns = parameters.order, parameters.learns
        first = Slots.latency + max(read_latency(parameters.channels), learns)
        origin = first + look_up + 1 - Chain.LEAD
        rotations = [origin + chain.start(j) - 1 - look_up for j in range(order)]
        taps = [origin + chain.tap_time(j) for j in range(order + 1)]
        total = taps[0] + products.latency(2) + SATURATION_CLOCKS
        return cls(
            chain=origin,
            coefficients=rotations * (1 if learns else 2) + taps,
            taps=taps,
            total=total,
            y=total + activation,
        )
