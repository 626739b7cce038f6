"""Sums the products of a block, and hands the sums on one by one."""

from functools import partial

from amaranth.hdl import Const, Module, Mux, Signal, Value, signed

from eigenlattice.golden.covariance.folding import PRODUCT_FRACTION, Folding, Product, bits_for
from eigenlattice.golden.eigenfilter.parameters import SAMPLE
from eigenlattice.hw.covariance.pairs import Correction
from eigenlattice.hw.covariance.tiles import Factors
from eigenlattice.hw.digits import Digits
from eigenlattice.hw.mac import Mac
from eigenlattice.hw.pipeline import Taps, delayed, registered, stage


class BlockSums:
    """A plan. The first sum of a tile leaves `latency` clocks after its last factors, and the
    others in the clocks that follow, in the order of `MemoryMap.drained`.

    Each lane has its own accumulators, so that sums stay in their DSPs, and wires stay short.
    """

    def __init__(self, folding: Folding) -> None:
        self._folding = folding
        self._bits = 2 * (SAMPLE.bits + folding.winograd) + bits_for(folding.block)
        self._summed_at = max(
            self._mac(each).latency + self._lead(each) for each in folding.products
        )
        self._digits = Digits.of(self._bits + bits_for(folding.lanes))
        self._correction = Correction(folding, self._bits, self._summed_at + 1)
        joining = bits_for(folding.lanes) + self._digits.skew + 2
        self.latency = self._summed_at + 1 + joining * (folding.lanes > 1)
        if folding.paired:
            self.latency = self._correction.latency

    def _lead(self, product: Product) -> int:
        """Clocks for the adder before the DSP, and for a pair's gates before that."""
        return len(product.right) - 1 + 2 * self._folding.paired

    def _mac(self, product: Product) -> Mac:
        paired = self._folding.paired
        return Mac(
            SAMPLE.bits,
            SAMPLE.bits + len(product.right) - 1 + paired,
            bits=self._bits,
            pre_add=product.sign * (len(product.left) - 1 + paired),
            accumulate=True,
        )

    def __call__(self, m: Module, factors: Factors, ends: Taps, forget: Value) -> Value:
        """`ends` has the taps of `factors.ends`."""
        m = stage(m, "hebb", "Over a block, the sums of x[i] * x[j], of x[i] and of 1.")
        opens = Taps(m, registered(m, factors.ends | forget, "opens"), "opens")
        digits, words, whole = self._digits, [], ends[self._summed_at]
        if self._folding.paired:
            word = self._queued(m, self._paired_sums(m, factors, opens), whole)
            return self._correction(m, word, ends)
        if self._folding.lanes == 1:
            return self._queued(m, self._sums(m, factors, 0, opens), whole)
        for lane in range(self._folding.lanes):
            part = stage(m, f"lane{lane}", f"Of sample {lane} in each transfer.")
            word = self._queued(part, self._sums(part, factors, lane, opens), whole)
            words.append(digits.skewed(part, registered(part, word, "leaving"), "digit"))
        return registered(m, digits.aligned(m, digits.summed(m, "lanes", words), "digit"), "whole")

    def _sums(self, m: Module, factors: Factors, lane: int, opens: Taps) -> list[Value]:
        at = self._summed_at - 1
        rows = columns = _taps(m, factors.rows[lane], "x")
        if factors.columns is not factors.rows:
            columns = _taps(m, factors.columns[lane], "other")
        sums = [self._product(m, each, rows, columns, opens) for each in self._folding.products]
        counted = delayed(m, factors.counted[lane], at, "counted")
        return sums + self._plain_sums(m, [x[at] for x in rows], counted, opens[at])

    def _paired_sums(self, m: Module, factors: Factors, opens: Taps) -> list[Value]:
        """Of two samples x and z. `pairs.py` has the identity."""
        folding, at, sums = self._folding, self._summed_at - 1, []
        xs, zs = map(partial(_taps, m), factors.rows, ("x", "z"), strict=True)
        others = [*map(partial(_taps, m), factors.columns, ("other_x", "other_z"), strict=True)]
        diagonal = Taps(m, factors.diagonal, "diagonal")
        for each in folding.products:
            i, j, mac = each.row, each.column, self._mac(each)
            name, x, z = f"x{i}_x{j}", others[0][j][1], others[1][j][2]
            if folding.sums_surplus(i, j):
                x = registered(m, Mux(diagonal[0], 0, others[0][j][0]), f"{name}_x")
                z = registered(m, Mux(diagonal[1], 0, others[1][j][1]), f"{name}_z", keep=True)
            term = xs[i][2], registered(m, zs[i][1] + x, f"{name}_pair", keep=True), z
            equation = f"total += (x[{i}] + other_z[{j}]) * (z[{i}] + other_x[{j}])"
            sums.append(mac(m, name, [term], load=opens[2 + mac.addend_at], equation=equation))
        both = [
            registered(m, x[at - 1] + z[at - 1], f"both{n}")
            for n, (x, z) in enumerate(zip(xs, zs, strict=True))
        ]
        counted = delayed(m, factors.counted[0] + factors.counted[1], at, "counted")
        return sums + self._plain_sums(m, both, counted, opens[at])

    def _plain_sums(
        self, m: Module, values: list[Value], counted: Value, opens: Value
    ) -> list[Value]:
        """As products with a constant 1."""
        totals = (self._plain(m, f"x{n}", x, opens) for n, x in enumerate(values))
        count = self._plain(m, "count", counted, opens).shift_left(PRODUCT_FRACTION)
        return [*(each.shift_left(PRODUCT_FRACTION - SAMPLE.fraction) for each in totals), count]

    def _queued(self, m: Module, sums: list[Value], ends: Value) -> Value:
        m = stage(m, "queue", "Takes all the sums at once, and shifts them out.")
        following: Value = Const(0)
        for number, total in reversed([*enumerate(sums)]):
            place = Signal(signed(self._bits), name=f"place{number}", reset_less=True)
            m.d.sync += place.eq(Mux(ends, total, following))
            following = place
        return following

    def _product(
        self, m: Module, product: Product, rows: list[Taps], columns: list[Taps], opens: Taps
    ) -> Value:
        mac, name = self._mac(product), f"x{product.row}_x{product.column}"
        start = self._summed_at - mac.latency
        a, *d = (rows[number][start] for number in product.left)
        if len(product.right) > 1:
            one, other = (columns[number][start - 1] for number in product.right)
            b = registered(m, one + other, f"{name}_pair", keep=True)
        else:
            b = columns[product.right[0]][start]
        left = " +-"[product.sign].center(3).join(f"x[{number}]" for number in product.left)
        right = " + ".join(f"x[{number}]" for number in product.right)
        equation = f"total += ({left}) * ({right})" if mac.pre_add else f"total += {left} * {right}"
        return mac(m, name, [(a, b, *d)], load=opens[start + mac.addend_at], equation=equation)

    def _plain(self, m: Module, name: str, value: Value, opens: Value) -> Value:
        bits = len(value) + bits_for(self._folding.tile_clocks) + (not value.shape().signed)
        total = Signal(signed(bits), name=f"{name}_total", reset_less=True)
        m.d.sync += total.eq(value + Mux(opens, 0, total))
        return total


def _taps(m: Module, values: list[Value], name: str) -> list[Taps]:
    return [Taps(m, x, f"{name}{n}") for n, x in enumerate(values)]
