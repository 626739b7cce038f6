"""Runs the solver's loops, and turns each beat into addresses."""

from typing import Any, NamedTuple

from amaranth.hdl import Cat, Const, Module, Mux, Signal, Value, signed

from eigenlattice.golden.covariance.folding import bits_for
from eigenlattice.golden.covariance.instructions import FRACTION, Index
from eigenlattice.hw.covariance.program import Program
from eigenlattice.hw.pipeline import delayed, named, registered, selected, stage
from eigenlattice.hw.target import READ_CLOCKS, Ram

ADDRESS_AT = 3
"""Clocks from a beat to its addresses. The instruction stays for all but the last of them."""


class Loop(NamedTuple):
    index: Value
    last: Value


class IssuedTerm(NamedTuple):
    """One product of a beat: its addresses at `ADDRESS_AT`, and the rest a clock after the beat."""

    a: Value
    b: Value
    present: Value
    subtract: Value
    normalizes: Value
    shift: Value


class BeatIssuer:
    """Issues a beat in each clock of an instruction: the terms of one result, or some of them.

    `start` begins the `routine`, and `done` is high for a clock when its last result is in place.
    `entry` is the place in the table of roots.

    With each beat come the `instruction`, `running`, and `beat` and `limb`, the two inner loops.
    `closes` marks a result's last beat, and `finishes` an instruction's. `terms` and `result`, an
    address, follow.
    """

    def __init__(
        self, m: Module, program: Program, start: Value, routine: Value, entry: Value
    ) -> None:
        self._program = program
        self.running = Signal(name="running")
        self.finishes = Signal(name="finishes")
        self._fetch(stage(m, "fetch", "Reads each instruction, and waits."), start, routine)
        self._count(stage(m, "loop", "For each row, column and limb: the beats of the terms."))
        self._address(stage(m, "operand", "address = base + row * pitch + column"), entry)

    def _fetch(self, m: Module, start: Value, routine: Value) -> None:
        """The ROM is read an instruction ahead, so that a register can hold the present one."""
        program, fast = self._program, self._program.pace.is_fast
        depth, started = len(program.words) + 2, registered(m, start, "started", reset=True)
        loads = delayed(m, started | self.finishes, READ_CLOCKS, "loads", reset=True)
        counter = Signal(range(depth), name="counter")
        following = registered(m, counter + 1, "following") if fast else counter + 1
        with m.If(start):
            m.d.sync += counter.eq(selected(routine, [*map(Const, program.entries)]))
        with m.Elif(loads):
            m.d.sync += counter.eq(following)
        rom = Ram(m, "rom", program.layout, depth, init=program.words, block=True)
        ahead = rom.read(counter, "ahead", clocks=1 + fast)
        self.instruction = instruction = Signal(program.layout, name="instruction", reset_less=True)
        with m.If(loads):
            m.d.sync += instruction.eq(ahead)

        pause = Signal(signed(program.pause_bits), init=-1, name="pause")
        waiting, ending = Signal(name="waiting"), Signal(name="ending")
        over = named(m, waiting & pause[-1], "pause_over")
        with m.If(self.running):
            m.d.sync += [pause.eq(instruction.pause), ending.eq(instruction.last)]
        with m.Elif(over):
            m.d.sync += ending.eq(0)
        with m.Elif(waiting):
            m.d.sync += pause.eq(pause - 1)
        m.d.sync += waiting.eq(loads | waiting & ~over)
        m.d.sync += self.running.eq(over & ~ending | self.running & ~self.finishes)
        self.done = registered(m, over & ending, "done", reset=True)

    def _count(self, m: Module) -> None:
        instruction, pace, idle = self.instruction, self._program.pace, ~self.running
        bits = self._program.index_bits

        def loop(name: str, bits: int, limit: Value, step: Value) -> Loop:
            index = Signal(bits, name=name, reset_less=True)
            left = Signal(len(limit), name=f"{name}s_left", reset_less=True)
            last = Signal(name=f"last_{name}", reset_less=True)
            with m.If(idle | step):
                with m.If(idle | last):
                    m.d.sync += [index.eq(0), left.eq(limit), last.eq(limit == 0)]
                with m.Else():
                    m.d.sync += [index.eq(index + 1), left.eq(left - 1), last.eq(left == 1)]
            return Loop(index, last)

        self.beat = loop("beat", bits, instruction.beats, Const(1))
        self.limb = Loop(Const(0), Const(1))
        if pace.passes > 1:
            self.limb = loop("limb", bits_for(pace.passes), Const(pace.passes - 1), self.beat.last)
        self.closes = named(m, self.beat.last & self.limb.last, "closes")
        following = Signal(bits, name="columns_of_next_row", reset_less=True)
        columns = named(m, Mux(idle, instruction.columns, following), "columns")
        self._column = loop("column", bits, columns, self.closes)
        row_ends = named(m, self.closes & self._column.last, "row_ends")
        self._row = loop("row", bits, instruction.rows, row_ends)
        with m.If(idle | row_ends):
            m.d.sync += following.eq(columns + instruction.triangle)
        m.d.comb += self.finishes.eq(self.running & row_ends & self._row.last)

    def _address(self, m: Module, entry: Value) -> None:
        instruction, terms = self.instruction, self._program.pace.terms
        address_bits = self._program.address_bits

        def address(name: str, base: Value, offset: Value) -> Value:
            base = registered(m, base, f"{name}_base")
            return registered(m, (base + offset)[:address_bits], f"{name}_address")

        row, column = self._indices(m, "result", instruction.result, Const(0))
        place = Cat(column, row)
        self.result = address("result", instruction.result.base, registered(m, place, "place"))
        root = registered(m, Mux(instruction.looks_up, entry, 0), "root")

        self.terms = []
        for number in range(terms):
            label = str(number) * (terms > 1)
            index = Cat(Const(number, bits_for(terms)), self.beat.index)
            # The start is one more term, which takes the last place of the last beat.
            starts = self.beat.last & instruction.starts if number == terms - 1 else Const(0)
            starting = registered(m, starts, "starting") if number == terms - 1 else Const(0)
            present = ~self.beat.last | instruction.last_terms[number] | starts
            a = self._offset(m, f"a{label}", instruction.a, index, starting, place, root)
            b = self._offset(m, f"b{label}", instruction.b, index, starting, Const(0), Const(0))
            a_base = Mux(starting, instruction.start, instruction.a.base)
            b_base = Mux(starting, instruction.gain, instruction.b.base)
            self.terms.append(
                IssuedTerm(
                    address(f"a{label}", a_base, a),
                    address(f"b{label}", b_base, b),
                    registered(m, present, f"present{label}") if terms > 1 else Const(1),
                    registered(m, instruction.subtract & ~starts, f"subtract{label}"),
                    registered(m, instruction.normalizes & ~starts, f"normalizes{label}"),
                    registered(m, Mux(starts, FRACTION, instruction.shift), f"shift{label}"),
                )
            )

    def _indices(self, m: Module, name: str, operand: Any, term: Value) -> list[Value]:
        indices = []
        for side in ("row", "column"):
            code = operand[side]
            counts = [Const(0), self._row.index, self._column.index, term]
            count = selected(code, counts)
            index = Mux(code[Index.TERM.bit_length()], count << 1, count)
            indices.append(registered(m, index[: self._program.index_bits], f"{name}_{side}"))
        return indices

    def _offset(
        self,
        m: Module,
        name: str,
        operand: Any,
        term: Value,
        starting: Value,
        start: Value,
        entry: Value,
    ) -> Value:
        """Two clocks after the beat. `start` stands in for the offset when `starting`."""
        row, column = self._indices(m, name, operand, term)
        lower, upper = operand.half
        mirrors = ~starting & Mux(column > row, lower, upper)
        straight = Mux(starting, start, Cat(column, row) | entry)
        if not self._program.pace.is_fast:
            return registered(m, Mux(mirrors, Cat(row, column), straight), f"{name}_offset")
        # The adder's own LUTs have room for the choice.
        return Mux(
            registered(m, mirrors, f"{name}_mirrors"),
            registered(m, Cat(row, column), f"{name}_mirrored"),
            registered(m, straight, f"{name}_offset"),
        )
