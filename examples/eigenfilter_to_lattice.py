"""Four sensors in, one clean signal out: their first principal component through a neuron.

`python examples/eigenfilter_to_lattice.py > chain.v` writes the whole design as Verilog.
"""

from amaranth.hdl import Module
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out
from scipy import signal

from eigenlattice.golden.eigenfilter.parameters import EigenfilterParameters
from eigenlattice.golden.lattice.design import design
from eigenlattice.golden.lattice.filters import Lattice
from eigenlattice.hw.eigenfilter.core import Eigenfilter
from eigenlattice.hw.lattice.core import Neuron
from eigenlattice.hw.verilog import module


class Chain(wiring.Component):
    """y = tanh(low-pass(score)). The slower neuron holds the eigenfilter back through `ready`."""

    def __init__(self) -> None:
        pca = EigenfilterParameters(inputs=4, components=1)
        # A score has 24 bits, as the neuron's input has, so the streams connect as they are. The
        # neuron reads them as Q1.23, and the filter's gain puts the point back.
        gain = 2.0 ** (23 - pca.output.fraction)
        low_pass = Lattice.from_sos(signal.butter(2, 0.1, output="sos")).scaled(gain)
        self.eigenfilter = Eigenfilter(pca)
        self.neuron = Neuron(design([low_pass], activation="tanh"))
        super().__init__(
            {
                "i": In(self.eigenfilter.i.signature.flip()),
                "o": Out(self.neuron.o.signature),
                "saturated": Out(1),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.eigenfilter = self.eigenfilter
        m.submodules.neuron = self.neuron
        wiring.connect(m, wiring.flipped(self.i), self.eigenfilter.i)
        wiring.connect(m, self.eigenfilter.o, self.neuron.i)
        wiring.connect(m, self.neuron.o, wiring.flipped(self.o))
        m.d.comb += self.saturated.eq(self.eigenfilter.saturated | self.neuron.saturated)
        return m


if __name__ == "__main__":
    print(module(Chain(), "chain"))
