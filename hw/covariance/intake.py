"""Takes the transfers, and turns each into beats: a group of inputs for each pass over them."""

from amaranth.hdl import Cat, Const, Module, Mux, Signal, Value

from eigenlattice.golden.covariance.folding import Folding
from eigenlattice.hw.circuit import Circuit
from eigenlattice.hw.pipeline import Taps, delayed, named, registered, stage


def counter(m: Module, name: str, count: int, step: Value) -> tuple[Value, Value]:
    """Counts the steps modulo `count`, and tells whether it stands at the last."""
    if count == 1:
        return Const(0, 1), Const(1)
    index, last = Signal(range(count), name=name), Signal(name=f"last_{name}")
    with m.If(step):
        m.d.sync += [index.eq(index + 1), last.eq(index == count - 2)]
    # In this form it joins the reset, and needs no LUT behind the carry chain.
    with m.If(step & last):
        m.d.sync += index.eq(0)
    return index, last


class Line:
    """`line[time]` is a value at that time, which counts from the transfer as a beat's times do."""

    def __init__(self, m: Module, value: Value, at: int, name: str, *, reset: bool = False) -> None:
        self._value, self._at = value, at
        self._taps = Taps(m, value, name, reset=reset)

    def __getitem__(self, time: int) -> Value:
        return self._value if isinstance(self._value, Const) else self._taps[time - self._at]


class Intake:
    """A transfer comes at time 0, and its first beat at time 1. The other beats follow at once.

    `room` allows a transfer, and `hold` forbids one from the next clock on.

    At time 1: `first` marks a transfer's first beat, and `fresh` has the values of the first pass.
    These are lines: `x` from time 2, and from time 1 `valid`, `group`, `turn` (the number of the
    pass), `closes` (the last group), `final` (the last pass) and `last` (of the stream).
    """

    def __init__(
        self, m: Module, core: Circuit, folding: Folding, room: Value, hold: Value
    ) -> None:
        m = stage(m, "intake", f"Takes a transfer every {core.interval} clocks at most.")
        self.taken = taken = named(m, core.i.valid & core.i.ready, "taken")
        m.d.comb += core.i.ready.eq(room & self._paced(m, core.interval, hold))
        self.first = registered(m, taken, "first", reset=True)

        valid = Signal(name="valid")
        group, closes = counter(m, "group", folding.groups, valid)
        turn, final = counter(m, "pass", folding.passes, valid & closes)
        m.d.sync += valid.eq(taken | valid & ~(closes & final))
        last = Signal(name="last", reset_less=True)
        with m.If(taken):
            m.d.sync += last.eq(core.i.payload.last)

        first_pass = Signal(init=1, name="first_pass")
        with m.If(valid & closes):
            m.d.sync += first_pass.eq(final)
        if folding.groups > 1:
            self.fresh, advance = core.input_beats(m)
            m.d.comb += advance.eq(valid & first_pass)
        else:
            self.fresh = registered(m, Cat(core.i.payload.x), "sample")
        x = Signal(len(self.fresh), name="x", reset_less=True)
        if folding.passes > 1:
            m.d.sync += x.eq(
                Mux(first_pass, self.fresh, delayed(m, x, folding.groups - 1, "again"))
            )
        else:
            m.d.sync += x.eq(self.fresh)

        self.x = Line(m, x, 2, "x")
        self.valid = Line(m, valid, 1, "valid", reset=True)
        self.group, self.turn = Line(m, group, 1, "group"), Line(m, turn, 1, "pass")
        self.closes, self.final = Line(m, closes, 1, "closes"), Line(m, final, 1, "final")
        self.last = Line(m, last, 1, "last")

    def _paced(self, m: Module, interval: int, hold: Value) -> Value:
        """The solver counts on the interval, even where the beats need less."""
        rested: Value = Const(1)
        if interval > 1:
            resting = Signal(name="resting")
            _, ends = counter(m, "rest", interval - 1, resting)
            m.d.sync += resting.eq(self.taken | resting & ~ends)
            rested = ~self.taken & (~resting | ends)
        return registered(m, rested & ~hold, "open", reset=True)
