"""Uses the registers and cascades of the DSP48E1 where Yosys does not."""

from eigenlattice.flow.netlist import Bit, Cell, Netlist, connect, is_net, setting
from eigenlattice.golden.target import DSP_A_BITS

INPUT_REGISTERS = (
    ("A", ("AREG", "ACASCREG"), "CEA2", "RSTA"),
    ("B", ("BREG", "BCASCREG"), "CEB2", "RSTB"),
    ("C", ("CREG",), "CEC", "RSTC"),
    ("OPMODE", ("OPMODEREG",), "CECTRL", "RSTCTRL"),
)
"""Each input with its register's parameters, enable and reset."""
SUM_BITS = 48
LONGEST_CHAIN = 20
"""The DSPs of one clock region's column."""
# OPMODE[6:4], lowest bit first.
ADDS_NOTHING, ADDS_CASCADE, ADDS_C = list("000"), list("100"), list("110")


def absorb_input_registers(netlist: Netlist) -> None:
    """Yosys never uses OPMODEREG, nor any register for an input with constant low bits.

    A constant 1 then reads 0 until the first clock. That is allowed only in a register without
    reset or enable, which a core cannot rely on at power-on anyway.
    """
    kept = netlist.kept_bits()
    flip_flops = {cell["connections"]["Q"][0]: cell for cell in netlist.of_type("FDRE").values()}
    movable = {
        output: cell
        for output, cell in flip_flops.items()
        if output not in kept and not setting(cell, "INIT")
    }
    for dsp in netlist.of_type("DSP48E1").values():
        for port, registers, enable, reset in INPUT_REGISTERS:
            if not setting(dsp, registers[0]) and (controls := _controls(dsp, port, movable)):
                bits = dsp["connections"][port]
                moved = [
                    movable[bit]["connections"]["D"][0] if is_net(bit) else bit for bit in bits
                ]
                dsp["parameters"].update(dict.fromkeys(registers, "1"))
                dsp["connections"][port] = moved
                for pin, bit in zip(("CLK", enable, reset), controls, strict=True):
                    connect(dsp, pin, [bit])
    netlist.remove_unused()


def _controls(dsp: Cell, port: str, movable: dict[Bit, Cell]) -> tuple[Bit, ...] | None:
    """The clock, enable and reset of the flip-flops before a port, if one register will do."""
    bits = dsp["connections"].get(port, [])
    nets = list(filter(is_net, bits))
    if not all(net in movable for net in nets):
        return None
    found = {tuple(movable[net]["connections"][pin][0] for pin in ("C", "CE", "R")) for net in nets}
    if len(found) != 1:
        return None
    controls = found.pop()
    return controls if "1" not in bits or controls[1:] == ("1", "0") else None


def drop_unused_signs(netlist: Netlist) -> None:
    """A has five bits more than the multiplier takes, and each would need a wire."""
    for dsp in netlist.of_type("DSP48E1").values():
        pins = dsp["connections"]
        if pins["OPMODE"][1] == "0" and "ACOUT" not in pins:
            pins["A"][DSP_A_BITS:] = "1" * len(pins["A"][DSP_A_BITS:])


def cascade_sums(netlist: Netlist) -> None:
    """Pass a sum from one DSP to the next on the dedicated wires, and not through C.

    Yosys does so only in a chain whose first DSP adds nothing to its product.
    """
    dsps = list(netlist.of_type("DSP48E1").values())
    chains = _Chains(netlist, dsps)
    sources = {dsp["connections"]["P"][0]: dsp for dsp in dsps}
    for dsp in dsps:
        pins = dsp["connections"]
        source = sources.get(pins["C"][0])
        if source is None or setting(dsp, "CREG") or pins["OPMODE"][4:] != ADDS_C:
            continue
        taken = _significant(pins["C"])
        # The cascade carries all 48 bits, where the design may have dropped the top ones.
        harmless = chains.sum_bits(source) <= len(taken) or chains.used_bits(dsp) <= len(taken)
        if taken == source["connections"]["P"][: len(taken)] and harmless:
            chains.link(source, dsp)


def _significant(bits: list[Bit]) -> list[Bit]:
    """A signed number without its repeated sign bits."""
    while len(bits) > 1 and bits[-1] == bits[-2]:
        bits = bits[:-1]
    return bits


class _Chains:
    def __init__(self, netlist: Netlist, dsps: list[Cell]) -> None:
        self._netlist = netlist
        self._used = netlist.used_bits()
        self._above: dict[int, Cell] = {}
        self._below: dict[int, Cell] = {}
        for bus in ("AC", "BC", "PC"):
            sources = {dsp["connections"].get(f"{bus}OUT", [None])[0]: dsp for dsp in dsps}
            for dsp in dsps:
                if source := sources.get(dsp["connections"][f"{bus}IN"][0]):
                    self._above[id(source)], self._below[id(dsp)] = dsp, source

    def sum_bits(self, dsp: Cell) -> int:
        """Enough bits for any value of P."""
        pins = dsp["connections"]
        if setting(dsp, "USE_DPORT") == "TRUE" or any(map(is_net, pins["ACIN"] + pins["BCIN"])):
            return SUM_BITS
        product = len(_significant(pins["A"])) + len(_significant(pins["B"]))
        if pins["OPMODE"][4:] == ADDS_C:
            return max(product, len(_significant(pins["C"]))) + 1
        if pins["OPMODE"][4:] == ADDS_CASCADE:
            return max(product, self.sum_bits(self._below[id(dsp)])) + 1
        return product if pins["OPMODE"][4:] == ADDS_NOTHING else SUM_BITS

    def used_bits(self, dsp: Cell) -> int:
        """How many of the low bits of P matter."""
        used = [place + 1 for place, bit in enumerate(dsp["connections"]["P"]) if bit in self._used]
        above = self._above.get(id(dsp))
        return max([self.used_bits(above) if above else 0, *used])

    def link(self, source: Cell, dsp: Cell) -> None:
        """Join the two, if a column can hold the chain that results."""
        lower, upper = _walk(source, self._below), _walk(dsp, self._above)
        taken = id(source) in self._above or id(dsp) in self._below
        if taken or upper[-1] is source or len(lower + upper) > LONGEST_CHAIN:
            return
        self._above[id(source)], self._below[id(dsp)] = dsp, source
        cascade = [self._netlist.add_net("$cascade") for _ in range(SUM_BITS)]
        source["connections"]["PCOUT"], source["port_directions"]["PCOUT"] = cascade, "output"
        pins = dsp["connections"]
        pins["PCIN"], pins["C"] = list(cascade), ["0"] * SUM_BITS
        pins["OPMODE"][4:] = ADDS_CASCADE


def _walk(dsp: Cell, neighbours: dict[int, Cell]) -> list[Cell]:
    return [dsp, *_walk(neighbours[id(dsp)], neighbours)] if id(dsp) in neighbours else [dsp]
