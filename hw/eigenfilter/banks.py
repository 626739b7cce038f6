"""The published copies of a lane's weights."""

from amaranth.hdl import Cat, Module, Value, signed
from amaranth.lib import data
from amaranth.lib.memory import Memory

from eigenlattice.golden.eigenfilter.parameters import SNAPSHOT_BANK, WEIGHT
from eigenlattice.hw.eigenfilter.storage import LARGEST_BANK
from eigenlattice.hw.eigenfilter.token import LEAD
from eigenlattice.hw.pipeline import registered


class Banks:
    """Three banks of `depth` weights, addressed by a token's bank and phase."""

    def __init__(self, m: Module, depth: int, name: str, *, fabric_register: bool = True) -> None:
        self._m, self._name = m, name
        self._phase_bits = (depth - 1).bit_length()
        in_ram = depth > LARGEST_BANK
        self.latency = LEAD if in_ram and fabric_register else 1
        """From a token to its weight. Block RAM is slow, and needs a register behind it."""
        m.submodules[name] = self._memory = Memory(
            shape=signed(WEIGHT.bits),
            depth=(SNAPSHOT_BANK + 1) << self._phase_bits,
            init=[],
            attrs={"ram_style": "block"} if in_ram else {"logic_block": 1},
        )

    def read(self, token: data.View, name: str, *, snapshot: bool = True) -> Value:
        port = self._memory.read_port()
        bank = token.bank if snapshot else token.bank[0]
        self._m.d.comb += port.addr.eq(Cat(token.phase[: self._phase_bits], bank))
        if self.latency > 1:
            return registered(self._m, port.data, f"{self._name}_{name}", keep=True)
        return port.data

    def publish(self, token: data.View, weight: Value) -> None:
        port = self._memory.write_port()
        self._m.d.comb += [
            port.addr.eq(Cat(token.phase[: self._phase_bits], token.bank)),
            port.data.eq(weight),
            port.en.eq(token.publish),
        ]
