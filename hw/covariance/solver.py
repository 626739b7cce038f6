"""The solver: a memory of matrices, and one instruction that multiplies them."""

from collections.abc import Callable
from typing import Any

from amaranth.hdl import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from eigenlattice.golden.covariance.instructions import (
    FACTOR_BITS,
    FRACTION,
    LIMB_BITS,
    LIMBS,
    ROOT_BITS,
    SHIFT_BITS,
    WORD_BITS,
)
from eigenlattice.golden.covariance.parameters import CovarianceParameters
from eigenlattice.golden.covariance.routines import ROUTINES
from eigenlattice.golden.eigenfilter.parameters import WEIGHT
from eigenlattice.hw.banked_ram import BankedRam, deep_ram
from eigenlattice.hw.circuit import shape_of
from eigenlattice.hw.covariance.arithmetic import (
    SHIFTING_CLOCKS,
    Beat,
    TermOperands,
    arithmetic_for,
    highest_bit,
    shifted,
)
from eigenlattice.hw.covariance.program import PUBLISHING_CLOCKS, Program
from eigenlattice.hw.covariance.sequencer import ADDRESS_AT, BeatIssuer, IssuedTerm
from eigenlattice.hw.pipeline import Taps, delayed, describe, registered, selected, stage
from eigenlattice.hw.target import READ_CLOCKS, Ram

OVERHEAD_CLOCKS = 5 + PUBLISHING_CLOCKS
"""From `start` to `done`, beyond the clocks of the routine's schedule."""


def write_layout(address_bits: int) -> data.StructLayout:
    """A word on its way to the solver's memory."""
    return data.StructLayout({"valid": 1, "address": address_bits, "word": WORD_BITS})


class Solver(wiring.Component):
    """Runs the routines of `golden.covariance.routines`, in a time that no data can change.

    start: high for a clock to begin `routine`, which is an index to `ROUTINES`.
    done: high for a clock at its end.
    given: a sum for the memory, while no routine runs. It gains `guard` times `guard_step` bits
        below it, so that the sums of few samples lose little to rounding.
    guard: comes a clock before its sum.
    stores, weight: makes the given word a weight or a mean instead.
    published: each result that the sample path and the host are to see.
    """

    def __init__(self, parameters: CovarianceParameters) -> None:
        self._parameters = parameters
        self.program = program = Program(parameters)
        self._arithmetic = arithmetic_for(program.pace)
        # These times count from the beat.
        self._word_at = ADDRESS_AT + READ_CLOCKS + program.pace.bank_clocks
        self._factor_at = self._word_at + SHIFTING_CLOCKS
        self._result_at = self._factor_at + self._arithmetic.latency
        assert self._result_at + 2 - ADDRESS_AT == program.pace.result_clocks
        assert self._factor_at + 1 == program.pace.root_clocks
        write = write_layout(program.address_bits)
        super().__init__(
            {
                "start": In(1),
                "routine": In(range(len(ROUTINES))),
                "done": Out(1),
                "given": In(write),
                "guard": In(range(3)),
                "stores": In(1),
                "weight": In(shape_of(WEIGHT)),
                "published": Out(write),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        describe(
            m,
            "Power iteration with deflation, as a program of one instruction on words of 64 bits:\n"
            "result[i, j] = gain * start[i, j] + or - the sum over t of a[., .] * b[., .]",
        )
        self._exponent = Signal(SHIFT_BITS, name="exponent", reset_less=True)
        self._entry = Signal(ROOT_BITS + 1, name="root_entry", reset_less=True)
        self._written = written = Signal(self.given.shape(), name="written", reset_less=True)
        self._contents = self._parameters.initial_memory
        sequencer = BeatIssuer(m, self.program, self.start, self.routine, self._entry)
        instruction, at = sequencer.instruction, self._result_at

        terms = [self._operands(m, n, term) for n, term in enumerate(sequencer.terms)]
        beat = Beat(
            self._from_factor(m, sequencer.running, 0, "running"),
            self._from_factor(m, sequencer.beat.last, 0, "last_beat"),
            self._from_factor(m, sequencer.limb.index, 0, "limb"),
        )
        result = self._arithmetic(m, terms, beat)

        closes = sequencer.running & sequencer.closes
        ready = Taps(m, closes & ~instruction.root, "result_ready", reset=True)
        address = delayed(m, sequencer.result, at - ADDRESS_AT, "result_address")
        publishes = delayed(m, instruction.publishes, at, "publishes")
        given = self.given
        if self.program.pace.is_fast:
            whole = Cat(given.valid, given.address, self._chosen(m, self.guard))
            given = given.shape()(registered(m, whole, "guarded_1"))
            word = Mux(ready[at], result, given.word)
        else:
            word = self._chosen(m, Mux(ready[at - 1], 3, self.guard), result)
        m.d.sync += [
            written.valid.eq(ready[at] | given.valid),
            written.address.eq(Mux(ready[at], address, given.address)),
            written.word.eq(word),
        ]
        m.d.comb += [
            self.published.valid.eq(registered(m, ready[at] & publishes, "publishing", reset=True)),
            self.published.address.eq(written.address),
            self.published.word.eq(written.word),
            self.done.eq(sequencer.done),
        ]
        self._normalizer(m, sequencer, result, ready[at], terms[0].factor)
        return m

    def _chosen(self, m: Module, source: Value, *others: Value) -> Value:
        """The given word with `source` steps of guard bits, or one of the `others`, or the weight.

        `source` comes a clock early.
        """
        step, word = self._parameters.folding.guard_step, self.given.word.as_signed()
        choices = [*(word.shift_left(steps * step)[:WORD_BITS] for steps in range(3)), *others]
        word = selected(registered(m, source, "guard_steps"), choices)
        # A weight is read only as a factor, so its higher bits do not matter.
        return Cat(Mux(self.stores, self.weight, word)[:FACTOR_BITS], word[FACTOR_BITS:])

    def _memory(self, m: Module, name: str, low: int, bits: int) -> Ram | BankedRam:
        """A copy of some bits of every word. Each reader has its own."""
        bits, written = min(bits, WORD_BITS - low), self._written
        contents = (self._contents >> low).tolist()
        memory = deep_ram(
            m, name, bits, len(contents), self.program.pace.is_fast, init=contents, block=True
        )
        memory.write(written.address, written.word[low:][:bits], written.valid)
        return memory

    def _operands(self, m: Module, number: int, term: IssuedTerm) -> TermOperands:
        label = str(number) * (self.program.pace.terms > 1)
        m = stage(m, f"operands{label}", "Reads a term: a word, and a factor from another word.")
        word = Cat(
            self._memory(m, f"b_memory{n}", n * LIMB_BITS, LIMB_BITS).read(term.b, f"b_limb{n}")
            for n in range(LIMBS)
        )
        shift = delayed(m, term.shift, self._word_at - 2, "shift")
        early = self.program.pace.is_fast
        normalizes = delayed(m, term.normalizes, self._word_at - 2 - early, "normalizes")
        exponent = delayed(m, Mux(normalizes, self._exponent, 0), early, "exponent")
        shift = (shift + exponent)[:SHIFT_BITS]
        present = term.present
        if not isinstance(present, Const):
            present = delayed(m, present, self._word_at, "present")
        factor = shifted(
            m,
            word,
            registered(m, shift, "whole_shift"),
            present,
            "factor",
            self.program.pace.is_fast,
        )
        addresses, bits = Taps(m, term.a, "a_address"), self._arithmetic.limb_bits

        def limb(number: int, time: int) -> Value:
            memory = self._memory(m, f"a_memory{number}", number * bits, bits)
            return memory.read(addresses[self._factor_at + time - self._word_at], f"a_limb{number}")

        return TermOperands(factor, limb, self._from_factor(m, term.subtract, 1, "subtract"))

    def _normalizer(
        self, m: Module, sequencer: BeatIssuer, result: Value, ready: Value, factor: Value
    ) -> None:
        m = stage(
            m,
            "normalizer",
            "exponent = the length in bits of an instruction's largest result. `root` makes it\n"
            "that of a vector's length, and finds the entry for the length's inverse.",
        )
        instruction, at, exponent = sequencer.instruction, self._result_at, self._exponent
        finished = Taps(m, sequencer.finishes, "finished", reset=True)
        magnitudes = Signal(WORD_BITS - 1, name="magnitudes")
        # Instructions are clocks apart, so no result comes just after one has finished.
        with m.If(finished[at + 1]):
            m.d.sync += magnitudes.eq(0)
        with m.Elif(ready):
            # The highest bit that differs from the next is the highest that differs from the sign.
            m.d.sync += magnitudes.eq(magnitudes | result ^ result[1:])
        clocks = 2 + self.program.pace.is_fast
        length = highest_bit(m, Cat(1, magnitudes), clocks)

        earlier = Signal.like(exponent, name="earlier", reset_less=True)
        both = registered(m, exponent + earlier, "both")
        roots = finished[self._factor_at] & delayed(m, instruction.root, self._factor_at, "root")
        measured_at = at + 1 + clocks
        with m.If(
            finished[measured_at] & delayed(m, instruction.measures, measured_at, "measures")
        ):
            m.d.sync += [earlier.eq(exponent), exponent.eq(length)]
        with m.Elif(roots):
            m.d.sync += exponent.eq(both[1:] + both[0])
            m.d.sync += self._entry.eq(Cat(factor[FRACTION - 1 - ROOT_BITS :][:ROOT_BITS], both[0]))

    def _from_factor(self, m: Module, value: Value, at: int, name: str) -> Callable[[int], Any]:
        """`value` comes `at` clocks after its beat. Gives it at times counted from the factor."""
        taps = Taps(m, value, name)
        return lambda time: taps[self._factor_at + time - at]
