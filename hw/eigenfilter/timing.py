"""When things happen in the pipeline, in clocks."""

from eigenlattice.golden.eigenfilter.folding import Folding
from eigenlattice.hw.eigenfilter.token import LEAD
from eigenlattice.hw.rate import Annealer

CENTRING = 2
"""From a sample to its residual."""


class Timing:
    """A neuron's times count from its first residual; the core's from the start of a frame."""

    def __init__(self, folding: Folding) -> None:
        self._neurons = folding.neurons
        self.landing = int(folding.input_folds > 1 and not folding.tree_levels)
        """A sum that is gathered over several beats first leaves its DSP for a register."""
        self.sum_at = folding.cascade + 2 + folding.tree_levels + self.landing
        gathering = folding.input_folds + 1 if folding.input_folds > 1 else 0
        self.y_at = self.sum_at + gathering + 1
        self.wait = self.y_at + 1 - folding.cascade
        """From a residual's last use in the dot product until the subtraction takes it in."""
        self.neuron = self.y_at + 4

        recirculates = folding.neuron_folds > 1
        self.entry_at = Annealer.latency + LEAD + CENTRING + recirculates
        chain = folding.neurons * self.neuron + 1
        self.lap_wait = (folding.input_folds - chain) % folding.interval * recirculates
        """A sample returns to the first neuron in the slot after the one that it last had."""
        self._lap = chain + self.lap_wait
        self.push_at = self.output_at(folding.neurons * folding.neuron_folds - 1)

    def output_at(self, component: int) -> int:
        laps, number = divmod(component, self._neurons)
        return self.entry_at + laps * self._lap + number * self.neuron + self.y_at
