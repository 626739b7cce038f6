"""The sum of products that makes a score."""

from collections.abc import Sequence

from amaranth.hdl import Module, Value

from eigenlattice.golden.covariance.folding import Folding, bits_for
from eigenlattice.golden.eigenfilter.parameters import WEIGHT
from eigenlattice.golden.target import LONGEST_CASCADE
from eigenlattice.hw.digits import Digits
from eigenlattice.hw.mac import Mac
from eigenlattice.hw.pipeline import Taps, registered, stage

CENTRED_BITS = WEIGHT.bits + 1


class DigitMac:
    """A skewed `Mac` for a fast clock, which adds in digits wherever it adds outside the DSPs."""

    def __init__(self, terms: int, bits: int, accumulate: bool) -> None:
        count = -(-terms // LONGEST_CASCADE)
        sizes = [(terms + number) // count for number in range(count)]
        self._cascades = [Mac(CENTRED_BITS, WEIGHT.bits, size, bits, skewed=True) for size in sizes]
        self._digits, self.accumulate = Digits.of(bits), accumulate
        # The first terms wait too. A DSP takes in one such register, and the other can be copied.
        longest = 2 + self._cascades[-1].latency
        self.operand_at = tuple(
            longest - mac.latency + at for mac in self._cascades for at in mac.operand_at
        )
        joined_at = longest + 1 + bits_for(count)
        self.addend_at = joined_at
        self.latency = joined_at + accumulate + self._digits.skew

    def __call__(
        self, m: Module, name: str, terms: Sequence[tuple[Value, Value]], c: int, *, load: Value
    ) -> Value:
        m = stage(m, name, "total = the sum of the cascades, a digit in each clock")
        digits, parts = self._digits, []
        for n, mac in enumerate(self._cascades):
            addend = None if n or self.accumulate else c
            part = mac(m, f"cascade{n}", terms[: mac.terms], addend)
            part = registered(m, part, f"part{n}", keep=True)
            parts.append(digits.skewed(m, part, f"part{n}_digit"))
            terms = terms[mac.terms :]
        total = digits.summed(m, "parts", parts)
        if self.accumulate:
            total = digits.accumulated(m, "total", total, Taps(m, load, "load"), c)
        return digits.aligned(m, total, "digit")


def score_mac(folding: Folding) -> Mac | DigitMac:
    bits = CENTRED_BITS + WEIGHT.bits + bits_for(folding.inputs)
    accumulate = folding.groups > 1
    in_fabric = folding.width > (1 if accumulate else LONGEST_CASCADE)
    if in_fabric and folding.is_fast:
        return DigitMac(folding.width, bits, accumulate)
    return Mac(CENTRED_BITS, WEIGHT.bits, folding.width, bits, accumulate=accumulate, skewed=True)
