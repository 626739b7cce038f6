"""Words kept for each channel: in flip-flops while they are few, else in block RAM."""

from amaranth.hdl import Cat, Module, Mux, Shape, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.memory import Memory
from amaranth.lib.wiring import In, Out

from eigenlattice.hw.pipeline import BLOCK_RAM_WIDTH, delayed, registered, selected

MOST_IN_FLIP_FLOPS = 32
"""Block RAM is smaller well before this, but holds the clock to about 300 MHz."""
FIRST_CHOICE = 4
"""One LUT chooses among four."""


def read_latency(depth: int) -> int:
    return 0 if depth == 1 else 1 if depth <= FIRST_CHOICE else 2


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
        word = self._flip_flops(m) if self._depth <= MOST_IN_FLIP_FLOPS else self._block_ram(m)
        if latency := read_latency(self._depth):
            blank = delayed(m, self.blank, latency - 1, "blank")
            word = registered(m, Mux(blank, 0, word), "chosen", keep=True)
        m.d.comb += self.value.eq(word)
        return m

    def _flip_flops(self, m: Module) -> Value:
        words: list[Value] = []
        writes = write_enables(m, self.write, self.write_at, self._depth, "writes")
        for address, write in enumerate(writes):
            word = Signal(len(self.data), name=f"word_{address}", reset_less=True)
            with m.If(write):
                m.d.sync += word.eq(self.data)
            words.append(word)
        index: Value = self.read_at
        if self._depth > FIRST_CHOICE:
            words = [
                registered(m, selected(index, words[low : low + FIRST_CHOICE]), f"among_{low}")
                for low in range(0, self._depth, FIRST_CHOICE)
            ]
            index = registered(m, index[2:], "group")
        return selected(index, words)

    def _block_ram(self, m: Module) -> Value:
        write = registered(m, self.write, "writing")
        write_at = registered(m, self.write_at, "writing_at")
        slices = []
        for low in range(0, len(self.data), BLOCK_RAM_WIDTH):
            data = self.data[low : low + BLOCK_RAM_WIDTH]
            m.submodules[f"ram_{low}"] = memory = Memory(
                shape=len(data), depth=self._depth, init=[], attrs={"ram_style": "block"}
            )
            writer, reader = memory.write_port(), memory.read_port()
            m.d.comb += [writer.en.eq(write), writer.addr.eq(write_at), writer.data.eq(data)]
            m.d.comb += reader.addr.eq(self.read_at)
            slices.append(reader.data)
        return Cat(slices)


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
        if self._depth == 1:
            with m.If(registered(m, self.write, "writing", reset=True)):
                m.d.sync += self.value.eq(self.data)
            return m
        m.submodules.bank = bank = Bank(self.data.shape(), self._depth)
        read_at, wraps = turns(m, self.read, self._depth, "read_at")
        filled = Signal()
        m.d.sync += filled.eq(filled | wraps)
        m.d.comb += [
            bank.write.eq(self.write),
            bank.write_at.eq(turns(m, self.write, self._depth, "write_at")[0]),
            bank.data.eq(self.data),
            bank.read_at.eq(read_at),
            bank.blank.eq(self.blank | ~filled),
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
