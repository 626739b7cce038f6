"""The order of a routine's instructions, and the clocks at which the solver issues them.

The solver has no interlocks. Its time does not depend on the data, so each wait is known here.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from eigenlattice.golden.covariance.instructions import LIMBS, Half, Index, Instruction, Operand
from eigenlattice.golden.formats import Codes
from eigenlattice.golden.target import bank_clocks

FETCH_CLOCKS = 3
"""Between the last beat of an instruction and the first of the next."""


class Pace(NamedTuple):
    """The timing of a solver with so many DSPs. The circuit checks it."""

    dsps: int
    words: int = 0
    """Of its memory."""

    @property
    def bank_clocks(self) -> int:
        """What a deep memory adds to a read."""
        return self.is_fast * bank_clocks(self.words)

    @property
    def root_clocks(self) -> int:
        """From the beat of a `root` until a beat may use its exponent and its entry."""
        return 8 + self.bank_clocks

    @property
    def terms(self) -> int:
        """In each beat."""
        return max(1, self.dsps // LIMBS)

    @property
    def passes(self) -> int:
        """Over the terms of each result."""
        return max(1, LIMBS // self.dsps)

    @property
    def result_clocks(self) -> int:
        """From a result's last beat until a beat may use it."""
        return 14 + self.terms.bit_length() + self.bank_clocks if self.is_fast else 10

    @property
    def is_fast(self) -> bool:
        """One DSP is for the smallest cores, which give up some clock rate to save registers."""
        return self.passes == 1

    @property
    def measuring_clocks(self) -> int:
        """The exponent is ready this long after the last result."""
        return 3 if self.is_fast else 1

    def beats(self, instruction: Instruction) -> int:
        """For each result."""
        return self.passes * -(-(instruction.terms + instruction.starts) // self.terms)


class TimedRoutine(NamedTuple):
    instructions: list[Instruction]
    clocks: int
    """Until the last result is written."""


class _Step:
    """What an instruction reads and writes, and how many clocks after its first beat.

    The exponent and the entry count as the word after the last.
    """

    def __init__(self, instruction: Instruction, pace: Pace, pitch: int, words: int) -> None:
        self.instruction = each = instruction
        beats = pace.beats(each)
        operands = [each.a, each.b]
        if each.starts:
            operands += [each.result._replace(base=each.start), Operand(each.gain)]
        reads = [_uses(each, operand, pitch) for operand in operands]
        if each.normalizes or each.looks_up:
            reads.append((np.array([words]), np.array([0])))
        self.reads, before = map(np.concatenate, zip(*reads, strict=True))
        self.read_at = before * beats

        self.writes, before = _uses(each, each.result, pitch)
        self.clocks = (int(before.max()) + 1) * beats
        self.ready_at = (before + 1) * beats - 1 + pace.result_clocks
        if each.root:
            self.writes, self.ready_at = np.array([words]), np.array([beats - 1 + pace.root_clocks])
        elif each.measures:
            self.writes = np.append(self.writes, words)
            self.ready_at = np.append(self.ready_at, self.ready_at.max() + pace.measuring_clocks)
        self._read_set, self._written_set = (_set(at, words) for at in (self.reads, self.writes))

    def must_follow(self, other: _Step) -> bool:
        touched = self._read_set | self._written_set
        return bool(touched & other._written_set or self._written_set & other._read_set)


def scheduled(routine: Sequence[Instruction], pace: Pace, pitch: int, words: int) -> TimedRoutine:
    """A list schedule: whatever can start first, and of those the one with the most behind it."""
    steps = [_Step(each, pace, pitch, words) for each in routine]
    followers = [
        [later for later in range(number + 1, len(steps)) if steps[later].must_follow(step)]
        for number, step in enumerate(steps)
    ]
    behind, awaited = [0] * len(steps), [0] * len(steps)
    for number, step in reversed([*enumerate(steps)]):
        longest = max((behind[later] for later in followers[number]), default=0)
        behind[number] = step.clocks + pace.result_clocks + longest
        for later in followers[number]:
            awaited[later] += 1

    ready = np.zeros(words + 1, np.int64)
    free = {number: 0 for number, count in enumerate(awaited) if not count}
    now, timed = 0, []
    while free:
        earliest = now + FETCH_CLOCKS
        number = min(free, key=lambda each: (max(free[each], earliest), -behind[each]))
        step, begin = steps[number], max(free.pop(number), earliest)
        timed.append(step.instruction._replace(wait=begin - earliest))
        ready[step.writes], now = begin + step.ready_at, begin + step.clocks
        for later in followers[number]:
            awaited[later] -= 1
            if not awaited[later]:
                free[later] = int((ready[steps[later].reads] - steps[later].read_at).max())
    return TimedRoutine([*timed[:-1], timed[-1]._replace(last=True)], now + pace.result_clocks)


def _set(addresses: Codes, words: int) -> int:
    flags = np.zeros(words + 1, bool)
    flags[addresses] = True
    return int.from_bytes(np.packbits(flags).tobytes())


def _uses(instruction: Instruction, operand: Operand, pitch: int) -> tuple[Codes, Codes]:
    """An operand's addresses, each with the number of results that come before its first use."""
    counts = (1, instruction.rows, instruction.columns, instruction.terms)
    used = (operand.row & Index.TERM, operand.column & Index.TERM)
    grids = np.indices([count if index in used else 1 for index, count in enumerate(counts)])
    row, column = (grids[at & Index.TERM] << (at > Index.TERM) for at in operand[1:3])
    if operand.half:
        larger, smaller = np.maximum(row, column), np.minimum(row, column)
        row, column = (larger, smaller) if operand.half == Half.LOWER else (smaller, larger)
    addresses = operand.base + row * pitch + column
    i, j = grids[Index.ROW], grids[Index.COLUMN]
    if not instruction.triangle:
        return addresses.ravel(), (i * instruction.columns + j).ravel()
    inside = (j <= i) | (Index.ROW not in used)
    i = np.maximum(i, j)
    return addresses[inside], (i * (i + 1) // 2 + j)[inside]
