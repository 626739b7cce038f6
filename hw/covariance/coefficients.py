"""The weights and the mean for the sample path: those in use, and the newest beside them."""

from typing import Any

from amaranth.hdl import Cat, Const, Module, Signal, Value, signed

from eigenlattice.golden.covariance.folding import Folding, bits_for
from eigenlattice.golden.eigenfilter.parameters import WEIGHT
from eigenlattice.golden.target import MOST_WORDS_IN_LUTS
from eigenlattice.hw.covariance.intake import Intake, Line
from eigenlattice.hw.pipeline import delayed, registered, stage
from eigenlattice.hw.target import READ_CLOCKS, Ram

DIVIDING_CLOCKS = READ_CLOCKS


def divided(m: Module, value: Value, divisor: int, name: str) -> tuple[Value, Value]:
    """The quotient and the remainder, `DIVIDING_CLOCKS` later."""
    bits = bits_for(divisor)
    if divisor.bit_count() == 1 or divisor >> len(value):
        both = delayed(m, value, DIVIDING_CLOCKS, name)
    else:
        table = [n // divisor << bits | n % divisor for n in range(1 << len(value))]
        rom = Ram(m, f"{name}_table", max(table).bit_length(), len(table), init=table)
        both = rom.read(value, name)
    return both[bits:], both[:bits]


def fitted(value: Value, bits: int) -> Value:
    """An unsigned value in exactly so many bits."""
    return Cat(value, Const(0, bits))[:bits]


def flipping_bank(m: Module, published: Value, flip: Value, name: str) -> Signal:
    """One of two banks, where the solver publishes to the other. It flips only to newer values."""
    bank, newer = Signal(name=name), Signal(name=f"{name}_is_stale")
    m.d.sync += [bank.eq(bank ^ flip & newer), newer.eq(published | newer & ~flip)]
    return bank


class CoefficientRegisters:
    """For a core that is not folded. `swap`, at time 2, puts the newest to use after that beat."""

    first_at = 2
    """The earliest time at which a coefficient can be had."""

    def __init__(self, m: Module, folding: Folding, published: Any, swap: Value) -> None:
        self._m = m = stage(m, "coefficient", f"The mean and the weights, in {WEIGHT}.")
        self._folding, self._swap = folding, Line(m, swap, 2, "swap")
        # The solver is far away, so its words take a clock for the wire alone.
        word = registered(m, published.word[: WEIGHT.bits], "arriving_word", keep=True)
        word = registered(m, word.as_signed(), "published")
        valid = registered(m, published.valid, "arriving")
        self._newest: dict[tuple[int, int], Value] = {}
        column_bits = bits_for(folding.inputs)
        address = published.address[: column_bits + bits_for(folding.components + 3)]
        address = registered(m, address, "arriving_address")
        for row in range(folding.components + 1):
            for column in range(folding.inputs):
                name = self._name(row, column)
                newest = Signal(signed(WEIGHT.bits), name=f"newest_{name}", reset_less=True)
                chosen = valid & (address == row << column_bits | column)
                with m.If(registered(m, chosen, f"takes_{name}")):
                    m.d.sync += newest.eq(word)
                self._newest[row, column] = newest

    def _name(self, row: int, column: int) -> str:
        return f"w{row}_{column}" if row < self._folding.components else f"mean{column}"

    def weight(self, neuron: int, column: int, time: int) -> Value:
        newest, m = self._newest[neuron, column], self._m
        in_use = Signal.like(newest, name=f"{self._name(neuron, column)}_at_{time}")
        swap = self._swap[time]
        with m.If(swap):
            m.d.sync += in_use.eq(newest)
        return in_use

    def mean(self, column: int, time: int) -> Value:
        return self.weight(self._folding.components, column, time)


class CoefficientTables:
    """For a folded core: each multiplier has a word for each beat, in two banks."""

    first_at = 2 + READ_CLOCKS

    def __init__(
        self, m: Module, folding: Folding, published: Any, swap: Value, intake: Intake
    ) -> None:
        self._m = m = stage(
            m, "coefficient", f"The mean and the weights of each beat, in {WEIGHT}."
        )
        group_bits, turn_bits = bits_for(folding.groups), bits_for(folding.passes)
        newest = flipping_bank(m, published.valid, swap, "bank")
        bank = Signal(name="bank_of_sample", reset_less=True)
        with m.If(intake.first):
            m.d.sync += bank.eq(newest)
        beat = Cat(bank, intake.group[2][:group_bits], intake.turn[2][:turn_bits])
        self._beat, self._mean_bits = Line(m, beat, 2, "beat"), 1 + group_bits

        column_bits = bits_for(folding.inputs)
        row = published.address[column_bits:][: bits_for(folding.components + 3)]
        group, place = divided(m, published.address[:column_bits], folding.width, "column")
        turn, neuron = divided(m, row, folding.neurons, "row")
        is_weight, is_mean = (
            delayed(m, published.valid & chosen, DIVIDING_CLOCKS, name)
            for chosen, name in (
                (row < folding.components, "is_weight"),
                (row == folding.components, "is_mean"),
            )
        )
        # With registers to spare, a table's choice takes a clock for each of its two halves.
        early = int(folding.is_fast)
        address = Cat(~newest, fitted(group, group_bits), fitted(turn, turn_bits))
        address = delayed(m, address, 1 + early, "address")
        word = delayed(m, published.word[: WEIGHT.bits], DIVIDING_CLOCKS + 1 + early, "published")

        def table(name: str, bits: int, chosen: Value) -> Ram:
            block = 1 << bits > MOST_WORDS_IN_LUTS
            ram = Ram(m, f"{name}_table", signed(WEIGHT.bits), 1 << bits, block=block)
            ram.write(address[:bits], word, registered(m, chosen, f"takes_{name}"))
            return ram

        def each(index: Value, count: int, valid: Value, name: str) -> list[Value]:
            hits = (valid & (index == n) if len(index) else valid for n in range(count))
            return [delayed(m, hit, early, f"{name}{n}") for n, hit in enumerate(hits)]

        is_mean = delayed(m, is_mean, early, "is_late_mean")
        rows = each(neuron, folding.neurons, is_weight, "is_neuron")
        columns = each(place, folding.width, Const(1), "is_place")
        self._means = [
            table(f"mean{j}", self._mean_bits, is_mean & at) for j, at in enumerate(columns)
        ]
        self._weights = {
            (n, j): table(f"w{n}_{j}", len(beat), row & column)
            for n, row in enumerate(rows)
            for j, column in enumerate(columns)
        }

    def weight(self, neuron: int, column: int, time: int) -> Value:
        table = self._weights[neuron, column]
        return table.read(self._beat[time - READ_CLOCKS], f"w{neuron}_{column}_at_{time}")

    def mean(self, column: int, time: int) -> Value:
        beat = self._beat[time - READ_CLOCKS][: self._mean_bits]
        return self._means[column].read(beat, f"mean{column}_at_{time}")


type Coefficients = CoefficientRegisters | CoefficientTables
