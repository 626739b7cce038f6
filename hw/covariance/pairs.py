"""Takes the surplus out of sums that were made from two samples at once.

For inputs i and j of two samples x and z, Winograd's identity is

    (x[i] + z[j]) (z[i] + x[j]) = x[i] x[j] + z[i] z[j] + x[i] z[i] + x[j] z[j].

The last two terms are each input's surplus. A tile on the diagonal has each product twice, so its
first multipliers sum these instead, and it comes before the other tiles of its row.
"""

from amaranth.hdl import Const, Module, Value, signed
from amaranth.lib import data

from eigenlattice.golden.covariance.folding import Folding, bits_for
from eigenlattice.golden.target import MOST_WORDS_IN_LUTS
from eigenlattice.hw.banked_ram import deep_ram, read_clocks
from eigenlattice.hw.covariance.tiles import drained_slot
from eigenlattice.hw.digits import Digits
from eigenlattice.hw.pipeline import Taps, delayed, registered, stage
from eigenlattice.hw.target import READ_CLOCKS, Ram


class Correction:
    """A plan. A tile's sums begin to come at `given_at`, and to leave at `latency`."""

    def __init__(self, folding: Folding, bits: int, given_at: int) -> None:
        self._folding, self._bits, self._digits = folding, bits, Digits.of(bits)
        self._read_clocks = read_clocks(folding.slots, folding.is_fast)
        self._given_at, self._listed_at = given_at, max(given_at, self._read_clocks + 1)
        self.latency = self._listed_at + READ_CLOCKS + 4 + self._digits.skew

    def __call__(self, m: Module, word: Value, ends: Taps) -> Value:
        m = stage(m, "paired", "sum = the pairs' sum - surplus[row] - surplus[column]")
        folding, digits = self._folding, self._digits
        slot, draining = drained_slot(m, folding, ends[self._listed_at - self._read_clocks - 1])
        draining = delayed(m, draining, self._read_clocks, "listed", reset=True)
        word = delayed(m, word, self._listed_at - self._given_at, "given")

        none = folding.groups * folding.width
        index = bits_for(none + 1)
        layout = data.StructLayout({"row": index, "column": index, "is_surplus": 1})
        entries = [layout.const(each).as_bits() for each in self._entries(none)]
        table = deep_ram(m, "entries", layout, len(entries), folding.is_fast, init=entries)
        entry = table.read(slot, "entry")
        surplus = Ram(m, "surplus", signed(self._bits), none + 1, block=none >= MOST_WORDS_IN_LUTS)
        surplus.write(entry.row, word, draining & entry.is_surplus)
        both = [
            digits.skewed(m, registered(m, surplus.read(place, name), f"{name}_near"), name)
            for place, name in ((entry.row, "of_row"), (entry.column, "of_column"))
        ]
        less = [~digit for digit in digits.summed(m, "surpluses", both)]
        whole = digits.skewed(m, delayed(m, word, READ_CLOCKS + 2, "whole"), "whole_digit")
        exact = digits.added(m, "exact", whole, less, Const(1))
        return registered(m, digits.aligned(m, exact, "exact_digit"), "exact")

    def _entries(self, none: int) -> list[dict[str, int]]:
        """For each sum. The plain ones have the surplus at `none`, which stays 0."""
        folding, entries = self._folding, []
        for top, left in folding.corners:
            entries += [
                {
                    "row": top + each.row,
                    "column": left + each.column,
                    "is_surplus": int(top == left and folding.sums_surplus(each.row, each.column)),
                }
                for each in folding.products
            ]
            entries += [{"row": none, "column": none}] * (folding.width + 1)
        return entries
