"""Words kept for each channel: in LUT RAM while they are few, else in block RAM."""

from amaranth.hdl import Cat, Module, Mux, Shape, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from eigenlattice.golden.target import BLOCK_RAM_WORDS
from eigenlattice.hw.pipeline import delayed, describe, registered
from eigenlattice.hw.target import READ_CLOCKS, Ram

MOST_IN_LUTS = 64
"""The words of one LUT."""


def read_latency(depth: int) -> int:
    return 0 if depth == 1 else 1 if depth <= MOST_IN_LUTS else READ_CLOCKS


class Bank(wiring.Component):
    """`depth` words with no reset. `value` follows `read_at` by `read_latency(depth)` clocks.

    `write` and `write_at` come one clock before `data`, and a read in the clock after `data` sees
    it. `blank`, with `read_at`, gives 0 instead; a bank of one word has no register to blank.
    """

    def __init__(self, shape: Shape, depth: int) -> None:
        self._depth = depth
        super().__init__(
            {
                "write": In(1),
                "write_at": In(range(depth)),
                "data": In(shape),
                "read_at": In(range(depth)),
                "blank": In(1),
                "value": Out(shape),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        depth, latency = self._depth, read_latency(self._depth)
        describe(m, f"{depth} x {len(self.data)} bits: value = words[read_at], or 0 if blank.")
        write = registered(m, self.write, "writing")
        if depth == 1:
            word = Signal.like(self.data, name="word", reset_less=True)
            with m.If(write):
                m.d.sync += word.eq(self.data)
        else:
            # Nothing may come between a block RAM and its register, so `blank` reads from a half
            # that is never written.
            zeros = MOST_IN_LUTS < depth <= BLOCK_RAM_WORDS // 2
            size = 2 << len(self.read_at) if zeros else depth
            words = Ram(m, "words", self.data.shape(), size, block=depth > MOST_IN_LUTS)
            words.write(registered(m, self.write_at, "writing_at"), self.data, write)
            if zeros:
                word = words.read(Cat(self.read_at, self.blank), "chosen")
            else:
                read = words.read(self.read_at, "read", clocks=latency - 1)
                blank = delayed(m, self.blank, latency - 1, "blank")
                word = registered(m, Mux(blank, 0, read), "chosen", keep=True)
        m.d.comb += self.value.eq(word)
        return m


class SampleDelay(wiring.Component):
    """Each `read` gives the word of `depth` writes before, or 0 if there is none since reset.

    The delay counts samples, so gaps do not change it. The timing is a `Bank`'s.
    """

    def __init__(self, shape: Shape, depth: int) -> None:
        self._depth = depth
        super().__init__(
            {"write": In(1), "data": In(shape), "read": In(1), "blank": In(1), "value": Out(shape)}
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        describe(m, f"value = data as it was {self._depth} samples before, or 0 after reset.")
        if self._depth == 1:
            with m.If(registered(m, self.write, "writing", reset=True)):
                m.d.sync += self.value.eq(self.data)
            return m
        m.submodules.bank = bank = Bank(self.data.shape(), self._depth)
        read_at, wraps = turns(m, self.read, self._depth, "read_at")
        empty = Signal(init=1)
        m.d.sync += empty.eq(empty & ~wraps)
        m.d.comb += [
            bank.write.eq(self.write),
            bank.write_at.eq(turns(m, self.write, self._depth, "write_at")[0]),
            bank.data.eq(self.data),
            bank.read_at.eq(read_at),
            bank.blank.eq(self.blank | empty),
            self.value.eq(bank.value),
        ]
        return m


def write_enables(m: Module, write: Value, address: Value, words: int, name: str) -> Signal:
    """A bit for each word, high one clock after a write to it."""
    hits = Cat(address == word for word in range(words))
    return registered(m, Mux(write, hits, 0), name)


def turns(m: Module, step: Value, count: int, name: str) -> tuple[Signal, Value]:
    """The steps before this clock modulo `count`, and whether this clock's step ends a round."""
    turn = Signal(range(count), name=name)
    is_last = Signal(init=count == 1, name=f"{name}_is_last")
    if count > 1:
        with m.If(step):
            m.d.sync += turn.eq(Mux(is_last, 0, turn + 1))
            m.d.sync += is_last.eq(turn == count - 2)
    return turn, step & is_last


def history(m: Module, flag: Value, clocks: int, name: str) -> Value:
    """Bit n is `flag` as it was n clocks ago, or 0 if reset came between."""
    past = Signal(clocks, name=f"{name}_history")
    m.d.sync += past.eq(Cat(flag, past))
    return Cat(flag, past)
