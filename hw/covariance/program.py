"""The solver's routines as the words of a ROM."""

from amaranth.lib import data

from eigenlattice.golden.covariance.folding import bits_for
from eigenlattice.golden.covariance.instructions import SHIFT_BITS, Half, Index, Instruction
from eigenlattice.golden.covariance.parameters import CovarianceParameters
from eigenlattice.golden.covariance.routines import ROUTINES

INDEX_CODE_BITS = max(Index).bit_length()
FLAGS = (
    *("triangle", "subtract", "starts", "normalizes", "measures"),
    *("root", "looks_up", "publishes", "last"),
)
PUBLISHING_CLOCKS = 2
"""A routine waits so long for its last result to reach the sample path."""


class Program:
    """`words` in the form of `layout`, and the `entries` at which the routines begin.

    Most fields are those of an `Instruction`. Each count of a loop is one less than its turns:
    `rows`, the `columns` of the first row, and the `beats` of a pass. `last_terms` has a bit for
    each term that the last beat holds. `pause` is the wait before the next instruction, less one
    and with a sign.
    """

    def __init__(self, parameters: CovarianceParameters) -> None:
        routines = parameters.routines
        self.pace = routines.pace
        self.address_bits = bits_for(routines.layout.words)
        self.index_bits = bits_for(routines.layout.pitch)
        schedules = {name: routines.schedule(name) for name in ROUTINES}
        self.clocks = {name: schedule.clocks for name, schedule in schedules.items()}

        last_pause = self.pace.result_clocks + PUBLISHING_CLOCKS
        waits = (each.wait for instructions, _ in schedules.values() for each in instructions)
        self.pause_bits = bits_for(max(last_pause, *waits)) + 1
        self.entries: list[int] = []
        fields: list[dict] = []
        for instructions, _ in schedules.values():
            self.entries.append(len(fields))
            pauses = [*(each.wait for each in instructions[1:]), last_pause]
            fields += map(self._fields, instructions, pauses, strict=True)

        indices = {"row": INDEX_CODE_BITS, "column": INDEX_CODE_BITS}
        operand = data.StructLayout(
            {"base": self.address_bits, **indices, "half": max(Half).bit_length()}
        )
        self.layout = data.StructLayout(
            {
                **dict.fromkeys(("rows", "columns"), self.index_bits),
                "beats": max(1, *(each["beats"].bit_length() for each in fields)),
                "pause": self.pause_bits,
                **dict.fromkeys(FLAGS, 1),
                "last_terms": self.pace.terms,
                "shift": SHIFT_BITS,
                **dict.fromkeys(("result", "a", "b"), operand),
                **dict.fromkeys(("start", "gain"), self.address_bits),
            }
        )
        self.words = [self.layout.const(each).as_bits() for each in fields]

    def _fields(self, instruction: Instruction, pause: int) -> dict:
        beats = self.pace.beats(instruction) // self.pace.passes - 1
        operands = {name: getattr(instruction, name)._asdict() for name in ("result", "a", "b")}
        return {
            **{name: int(getattr(instruction, name)) for name in (*FLAGS, "start", "gain")},
            **{name: {k: int(v) for k, v in each.items()} for name, each in operands.items()},
            "rows": instruction.rows - 1,
            "columns": 0 if instruction.triangle else instruction.columns - 1,
            "beats": beats,
            "last_terms": (1 << instruction.terms - beats * self.pace.terms) - 1,
            "shift": instruction.shift % (1 << SHIFT_BITS),
            "pause": (pause - 1) % (1 << self.pause_bits),
        }
