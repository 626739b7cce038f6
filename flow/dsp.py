"""Moves into each DSP48E1 the flip-flops before it that Yosys leaves out."""

from eigenlattice.flow.netlist import Bit, Cell, Netlist, is_net, setting

INPUT_REGISTERS = (
    ("A", ("AREG", "ACASCREG"), "CEA2", "RSTA"),
    ("B", ("BREG", "BCASCREG"), "CEB2", "RSTB"),
    ("C", ("CREG",), "CEC", "RSTC"),
    ("OPMODE", ("OPMODEREG",), "CECTRL", "RSTCTRL"),
)
"""Each input with its register's parameters, enable and reset."""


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
                moved = [movable[bit]["connections"]["D"][0] if is_net(bit) else bit for bit in bits]
                dsp["parameters"].update(dict.fromkeys(registers, "1"))
                dsp["connections"][port] = moved
                for pin, bit in zip(("CLK", enable, reset), controls, strict=True):
                    dsp["connections"][pin], dsp["port_directions"][pin] = [bit], "input"
    netlist.remove_unused()


def _controls(dsp: Cell, port: str, movable: dict[Bit, Cell]) -> tuple[Bit, ...] | None:
    """The clock, enable and reset of the flip-flops before a port, if one register can be them all."""
    bits = dsp["connections"].get(port, [])
    nets = list(filter(is_net, bits))
    if not all(net in movable for net in nets):
        return None
    found = {tuple(movable[net]["connections"][pin][0] for pin in ("C", "CE", "R")) for net in nets}
    if len(found) != 1:
        return None
    controls = found.pop()
    return controls if "1" not in bits or controls[1:] == ("1", "0") else None
