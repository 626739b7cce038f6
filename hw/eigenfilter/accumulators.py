"""The full-precision weights of one neuron, and their update."""

from amaranth.hdl import Cat, Module, Mux, Signal, Value, signed
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from eigenlattice.golden.eigenfilter.folding import Folding
from eigenlattice.golden.eigenfilter.parameters import STEP_FRACTION, WEIGHT
from eigenlattice.hw.eigenfilter.step import STEP_BITS
from eigenlattice.hw.eigenfilter.storage import LONGEST_LINE, LONGEST_RING, RING_STAGES
from eigenlattice.hw.eigenfilter.token import token_layout
from eigenlattice.hw.pipeline import Taps, any_of, delayed, each_saturated, registered

DSP_BITS = 48
STORED_BITS = WEIGHT.bits + STEP_FRACTION


class Accumulators(wiring.Component):
    """W += step x residual, one multiplier to a lane.

    Each lane's weights circle in a ring of `interval` stages, whether or not there are samples.
    `token` comes one clock before `step` and `residuals`. `weights` are the saturated top bits,
    `latency` clocks after those, beside a `token_out` that publishes them.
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
        products = [
            registered(m, step * registered(m, residual, f"operand_{lane}"), f"product_{lane}")
            for lane, residual in enumerate(self.residuals)
        ]
        # Flags have a bit for each lane.
        clears = Mux(tokens[1].wipe, -1, poked << tokens[1].lane)[: len(products)]
        clears = registered(m, clears, "clears")

        if self._folding.saturates_each_sample:
            clipped, counts = self._long_rings(m, products, clears), self.token_out.learn
        else:
            clipped, counts = self._short_rings(m, products, clears, tokens), self.token_out.commit
        m.d.comb += self.saturating.eq(any_of(m, [clipped], counts, "clipped"))
        return m

    def _long_rings(self, m: Module, products: list[Value], clears: Value) -> Value:
        """The ring has room to saturate every sum."""
        stored = Signal(data.ArrayLayout(signed(STORED_BITS), len(products)))
        ring = Taps(m, stored, "ring", longest=LONGEST_RING)
        returning = ring[self._folding.interval - RING_STAGES]
        totals = {}
        for lane, product in enumerate(products):
            before = registered(m, Mux(clears[lane], 0, returning[lane]), f"before_{lane}")
            totals[f"weight_{lane}"] = registered(m, before + product, f"sum_{lane}")
        limited, clipped = each_saturated(m, totals, STORED_BITS, "weights")
        m.d.comb += stored.eq(Cat(limited))
        m.d.comb += self.weights.eq(Cat(each[STEP_FRACTION:] for each in limited))
        return clipped

    def _short_rings(self, m: Module, products: list[Value], clears: Value, tokens: Taps) -> Value:
        """Sums run on into guard bits. One that ends a block there is set to +-1 a block later."""
        interval, lanes = self._folding.interval, range(len(products))
        totals = [Signal(signed(DSP_BITS), name=f"sum_{lane}", reset_less=True) for lane in lanes]
        tops = {f"weight_{lane}": totals[lane][STEP_FRACTION:] for lane in lanes}
        wanted = tokens[self.latency - 1].publish, tokens[self.latency].publish
        weights, clipped = each_saturated(m, tops, WEIGHT.bits, "weights", wanted)
        m.d.comb += self.weights.eq(Cat(weights))
        cleared = delayed(m, clears, self.latency - 1, "cleared")

        def due(found: Value, name: str) -> Value:
            """A ring of its own keeps what one commit found until the next."""
            flags = Signal(len(lanes), name=name, reset_less=True)
            ring = Taps(m, flags, name, longest=interval)
            m.d.sync += flags.eq(Mux(self.token_out.commit, found, ring[interval - 1] & ~cleared))
            oldest = ring[-(self.latency + 1) % interval]
            return registered(m, Mux(tokens[1].commit, oldest, 0), f"{name}_due")

        overflowed = due(clipped, "overflowed")
        negative = due(clipped & Cat(weight[-1] for weight in weights), "negative")
        reloads = clears | overflowed
        if interval == 1:
            # These become the DSP's own registers for its mode and its addend.
            reloads = registered(m, reloads, "reloads")
            overflowed = registered(m, overflowed, "overflowed_now")
            negative = registered(m, negative, "negative_now")
        for lane, total in enumerate(totals):
            one = Cat(overflowed[lane], negative[lane]).as_signed()
            one <<= WEIGHT.fraction + STEP_FRACTION
            if interval == 1:
                before = Mux(reloads[lane], one, total)
            else:
                circled = delayed(m, total, interval - 2, f"ring_{lane}")
                before = registered(m, Mux(reloads[lane], one, circled), f"before_{lane}")
            m.d.sync += total.eq(before + products[lane])
        return clipped
