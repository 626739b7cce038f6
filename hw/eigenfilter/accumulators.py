"""The full-precision weights of one neuron, and their update."""

from amaranth.hdl import Cat, Module, Mux, Signal, Value, signed
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from eigenlattice.golden.eigenfilter.folding import Folding
from eigenlattice.golden.eigenfilter.parameters import STEP_FRACTION, WEIGHT
from eigenlattice.hw.eigenfilter.step import STEP_BITS
from eigenlattice.hw.eigenfilter.storage import LONGEST_LINE, LONGEST_RING, RING_STAGES
from eigenlattice.hw.eigenfilter.token import token_layout
from eigenlattice.hw.pipeline import Taps, any_of, delayed, registered, saturated

DSP_BITS = 48
STORED_BITS = WEIGHT.bits + STEP_FRACTION


class Accumulators(wiring.Component):
    """W += step x residual, one multiplier to a lane.

    Each lane's weights circle in a ring of `interval` stages, whether or not there are samples.
    `token` comes one clock before `step` and `residuals`. `weights` are the saturated top bits,
    `latency` clocks after those, beside `token_out`.
    """

    latency = 5

    def __init__(self, folding: Folding) -> None:
        self._folding = folding
        words = data.ArrayLayout(signed(WEIGHT.bits), folding.lanes)
        super().__init__(
            {
                "token": In(token_layout(folding)),
                "step": In(signed(STEP_BITS)),
                "residuals": In(words),
                "token_out": Out(token_layout(folding)),
                "weights": Out(words),
                "saturating": Out(1),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        tokens = Taps(m, self.token, "token", longest=LONGEST_LINE)
        m.d.comb += self.token_out.eq(tokens[1 + self.latency])
        step = registered(m, self.step, "step_operand")
        poked = registered(m, self.token.poke & (self.token.row == 0), "poked")
        products, clears = [], []
        for lane, residual in enumerate(self.residuals):
            operand = registered(m, residual, f"operand_{lane}")
            products.append(registered(m, step * operand, f"product_{lane}"))
            clear = tokens[1].wipe | (poked & (tokens[1].lane == lane))
            clears.append(registered(m, clear, f"clear_{lane}"))

        if self._folding.saturates_each_sample:
            clipped, counts = self._long_rings(m, products, clears), self.token_out.learn
        else:
            clipped, counts = self._short_rings(m, products, clears, tokens), self.token_out.commit
        m.d.comb += self.saturating.eq(any_of(m, clipped, counts, "clipped"))
        return m

    def _long_rings(self, m: Module, products: list[Value], clears: list[Value]) -> list[Value]:
        """The ring has room to saturate every sum."""
        stored = Signal(data.ArrayLayout(signed(STORED_BITS), len(products)))
        ring = Taps(m, stored, "ring", longest=LONGEST_RING)
        returning = ring[self._folding.interval - RING_STAGES]
        clipped = []
        for lane, (product, clear) in enumerate(zip(products, clears, strict=True)):
            before = registered(m, Mux(clear, 0, returning[lane]), f"before_{lane}")
            total = registered(m, before + product, f"sum_{lane}")
            limited, beyond = saturated(m, total, STORED_BITS, f"weight_{lane}")
            m.d.comb += [stored[lane].eq(limited), self.weights[lane].eq(limited[STEP_FRACTION:])]
            clipped.append(beyond)
        return clipped

    def _short_rings(
        self, m: Module, products: list[Value], clears: list[Value], tokens: Taps
    ) -> list[Value]:
        """Sums run on into guard bits. One that ends a block there is set to +-1 a block later."""
        interval = self._folding.interval
        clipped = []
        for lane, (product, clear) in enumerate(zip(products, clears, strict=True)):
            total = Signal(signed(DSP_BITS), name=f"sum_{lane}", reset_less=True)
            weight, beyond = saturated(m, total[STEP_FRACTION:], WEIGHT.bits, f"weight_{lane}")
            m.d.comb += self.weights[lane].eq(weight)
            clipped.append(beyond)

            # A ring of its own keeps two bits for each weight: too high, and too low.
            overflows = Signal(2, name=f"overflows_{lane}", reset_less=True)
            ring = Taps(m, overflows, f"overflows_{lane}", longest=interval)
            found = Mux(beyond, Cat(~weight[-1], weight[-1]), 0)
            cleared = delayed(m, clear, self.latency - 1, f"cleared_{lane}")
            kept = Mux(cleared, 0, ring[interval - 1])
            m.d.sync += overflows.eq(Mux(self.token_out.commit, found, kept))
            due = registered(
                m, Mux(tokens[1].commit, ring[-(self.latency + 1) % interval], 0), f"due_{lane}"
            )

            one = Cat(due.any(), due[1]).as_signed() << (WEIGHT.fraction + STEP_FRACTION)
            reload = clear | due.any()
            if interval == 1:
                one = registered(m, one, f"reloaded_{lane}")
                before = Mux(registered(m, reload, f"reload_{lane}"), one, total)
            else:
                circled = delayed(m, total, interval - 2, f"ring_{lane}")
                before = registered(m, Mux(reload, one, circled), f"before_{lane}")
            m.d.sync += total.eq(before + product)
        return clipped
