"""How an array of multipliers is shared among the weights, and the update delay that follows."""

from dataclasses import dataclass

MULTIPLIERS_PER_CELL = 3
CASCADE = 8
"""The longest run of multipliers that sum through their cascade; an adder tree joins the runs."""


@dataclass(frozen=True)
class Folding:
    """`lanes` x `neurons` cells work through the weights, one tile each clock.

    A frame of `interval` beats has a slot for each neuron fold, and a slot a beat for each input
    fold. A sample enters in the first slot, and returns to the first neuron for each further one.
    """

    inputs: int
    components: int
    lanes: int
    neurons: int

    @property
    def neuron_folds(self) -> int:
        return -(-self.components // self.neurons)

    @property
    def input_folds(self) -> int:
        return -(-self.inputs // self.lanes)

    @property
    def interval(self) -> int:
        return self.input_folds * self.neuron_folds

    @property
    def multipliers(self) -> int:
        return MULTIPLIERS_PER_CELL * self.lanes * self.neurons

    @property
    def utilisation(self) -> float:
        """The share of clocks in which a multiplier works on a real weight."""
        return self.inputs * self.components / (self.lanes * self.neurons * self.interval)

    @property
    def cascade(self) -> int:
        return min(self.lanes, CASCADE)

    @property
    def tree_levels(self) -> int:
        return ((self.lanes - 1) // CASCADE).bit_length()

    @property
    def loop_clocks(self) -> int:
        """Clocks allowed from reading a weight to reading its update. The circuit checks it."""
        return 27 + self.cascade + self.tree_levels + self.input_folds

    @property
    def block(self) -> int:
        """Samples that share one set of weights: those from the end of the block before last.

        A block lasts longer than the pipeline, so gaps in the stream cannot change the result.
        """
        return -(-self.loop_clocks // self.interval)

    @property
    def saturates_each_sample(self) -> bool:
        """A loop of three clocks or fewer has no room for it, and is checked once a block."""
        return self.interval > 3


def foldings(inputs: int, components: int) -> list[Folding]:
    """Every array that is the smallest for its number of folds."""

    def widths(count: int) -> list[int]:
        return sorted({-(-count // folds) for folds in range(1, count + 1)})

    return [
        Folding(inputs, components, lanes, neurons)
        for lanes in widths(inputs)
        for neurons in widths(components)
    ]
