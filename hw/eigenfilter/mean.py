"""The stage that learns the mean of each input and removes it."""

from amaranth.hdl import Cat, Const, Module, Mux, Signal, Value, signed
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from eigenlattice.golden.eigenfilter.folding import Folding
from eigenlattice.golden.eigenfilter.parameters import (
    MEAN_GUARD_BITS,
    MEAN_LAG,
    RESIDUAL,
    SCHEDULE,
    WEIGHT,
)
from eigenlattice.hw.eigenfilter.banks import Banks
from eigenlattice.hw.eigenfilter.storage import LONGEST_LINE
from eigenlattice.hw.eigenfilter.timing import CENTRING
from eigenlattice.hw.eigenfilter.token import LEAD, token_layout
from eigenlattice.hw.pipeline import Taps, any_of, clamped, delayed, picked, registered
from eigenlattice.hw.rate import skewed_sum


class MeanRemover(wiring.Component):
    """residual = x - mean, and mean += residual x 2^-n. No multiplier.

    `x` comes `LEAD` clocks after `token`, as the residuals do after `token_out`. `peeked` holds the
    mean of `token.lane` from the last `peek`.
    """

    latency = CENTRING

    def __init__(self, folding: Folding) -> None:
        self._folding = folding
        super().__init__(
            {
                "token": In(token_layout(folding)),
                "window": In(range(SCHEDULE.last_window + 1)),
                "x": In(data.ArrayLayout(signed(WEIGHT.bits), folding.lanes)),
                "token_out": Out(token_layout(folding)),
                "residuals": Out(data.ArrayLayout(signed(RESIDUAL.bits), folding.lanes)),
                "peeked": Out(signed(WEIGHT.bits)),
                "saturating": Out(1),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        folds = self._folding.input_folds
        tokens = Taps(m, self.token, "token", longest=LONGEST_LINE)
        m.d.comb += self.token_out.eq(tokens[self.latency])
        m.d.comb += self.token_out.row.eq(registered(m, tokens[self.latency - 1].row - 1, "row"))
        centred_at = LEAD + self.latency

        # Shifts are even, and counted in pairs. A poke shifts its value to the very top.
        window = delayed(m, self.window, centred_at - 1, "window")
        pairs = MEAN_GUARD_BITS // 2 - Mux(tokens[centred_at - 1].learn, (window + MEAN_LAG)[1:], 0)
        pairs = registered(m, pairs[:4], "pairs")
        fine_pairs = registered(m, pairs[:2], "fine_pairs")
        poked = tokens[centred_at - 1].poke & (tokens[centred_at - 1].row == 0)
        poked = registered(m, poked, "poked")
        adding = registered(m, tokens[centred_at].learn | poked, "adding")
        poked = registered(m, poked, "poked_later")

        def recall(state: Value, name: str) -> Value:
            return Taps(m, state, name, longest=LONGEST_LINE)[folds - 1]

        means, clipped = [], []
        for lane, x in enumerate(self.x):
            banks = Banks(m, folds, f"banks_{lane}", fabric_register=False)
            wanted = tokens[1].valid | tokens[1].peek
            mean = registered(m, Mux(wanted, banks.read(tokens[0], "mean"), 0), f"mean_{lane}")
            means.append(mean)
            centred, beyond = clamped(registered(m, x - mean, f"difference_{lane}"), WEIGHT.bits)
            centred = registered(m, centred, f"centred_{lane}", keep=True)
            clipped.append(beyond)
            m.d.comb += self.residuals[lane].eq(centred << (RESIDUAL.bits - WEIGHT.bits))

            shifted = registered(m, centred << Cat(Const(0, 3), pairs[2:]), f"coarse_{lane}")
            increment = Signal(MEAN_GUARD_BITS + WEIGHT.bits, reset_less=True)
            m.d.sync += increment.eq(Mux(adding, shifted << Cat(0, fine_pairs), 0))
            token = tokens[centred_at + 1]
            clear = registered(m, token.wipe | (poked & (token.lane == lane)), f"clear_{lane}")
            high = registered(m, increment[MEAN_GUARD_BITS:], f"high_{lane}")
            chunks = skewed_sum(
                m, [increment[:MEAN_GUARD_BITS], high], clear, recall, f"sum_{lane}"
            )
            banks.publish(tokens[centred_at + 4], chunks[-1])

        mean, clocks = picked(m, means, tokens[LEAD].lane, "mean")
        with m.If(tokens[LEAD + clocks].peek):
            m.d.sync += self.peeked.eq(mean)
        m.d.comb += self.saturating.eq(any_of(m, clipped, tokens[LEAD + 1].valid, "clipped"))
        return m
