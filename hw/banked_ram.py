"""A memory of many block RAMs, which lie too far apart to be reached in one clock."""

from collections.abc import Sequence
from typing import Any

from amaranth.hdl import Module, Shape, ShapeLike, Signal, Value

from eigenlattice.golden.target import BANK_LEAD, BLOCK_RAM_WORDS, bank_clocks
from eigenlattice.hw.pipeline import delayed, picked, registered
from eigenlattice.hw.target import READ_CLOCKS, Ram


class BankedRam:
    """A `Ram` with registers before its banks, and a tree of registered multiplexers behind.

    Writes and reads reach the banks equally late, and a read takes `read_clocks`.
    """

    def __init__(
        self, m: Module, name: str, shape: ShapeLike, depth: int, init: Sequence[int] = ()
    ) -> None:
        self._m, self._name, self._shape = m, name, shape
        self._place_bits = (BLOCK_RAM_WORDS - 1).bit_length()
        self._banks = [
            Ram(
                m,
                f"{name}_bank{number}",
                Shape.cast(shape).width,
                BLOCK_RAM_WORDS,
                init=init[first : first + BLOCK_RAM_WORDS],
                block=True,
            )
            for number, first in enumerate(range(0, depth, BLOCK_RAM_WORDS))
        ]

    def write(self, address: Value, word: Value, enable: Value) -> None:
        m, name, bits = self._m, self._name, self._place_bits
        address, enable = registered(m, address, f"{name}_at"), registered(m, enable, f"{name}_due")
        place = registered(m, address[:bits], f"{name}_place")
        word = delayed(m, word, BANK_LEAD, f"{name}_word")
        for number, bank in enumerate(self._banks):
            chosen = enable & (address[bits:] == number)
            bank.write(place, word, registered(m, chosen, f"{name}_takes{number}"))

    def read(self, address: Value, name: str) -> Any:
        m, bits = self._m, self._place_bits
        place = delayed(m, address[:bits], BANK_LEAD, f"{name}_place")
        words = [bank.read(place, f"{name}_bank{n}") for n, bank in enumerate(self._banks)]
        number = delayed(m, address[bits:], BANK_LEAD + READ_CLOCKS, f"{name}_bank")
        word = Signal(self._shape, name=name)
        m.d.comb += Value.cast(word).eq(picked(m, words, number, name, keep=True)[0])
        return word


def read_clocks(depth: int, fast: bool) -> int:
    return READ_CLOCKS + fast * bank_clocks(depth)


def deep_ram(
    m: Module, name: str, shape: ShapeLike, depth: int, fast: bool, **how: Any
) -> Ram | BankedRam:
    """In banks if it is deep and must be `fast`. Otherwise a `Ram`, with these options."""
    if fast and bank_clocks(depth):
        return BankedRam(m, name, shape, depth, how.get("init", ()))
    return Ram(m, name, shape, depth, **how)
