"""Writes a placement into the packed netlist, in the form that nextpnr's router loads."""

from eigenlattice.flow.netlist import Bit, Cell, Netlist, pins
from eigenlattice.flow.placement.placer import Placement
from eigenlattice.flow.placement.blocks import LONE_FLIP_FLOP, POSITIONS, WHOLE_SITE, Packing

ORIGINAL_PORT = "X_ORIG_PORT_"
SUPPLY, GROUND = "$PACKER_VCC_NET", "$PACKER_GND_NET"


def bind(netlist: Netlist, packing: Packing, placement: Placement) -> None:
    cells = netlist.cells
    for (cell, pin), driver in placement.drivers.items():
        cells[cell]["connections"][pin] = cells[driver]["connections"]["Q"]

    at: dict[str, Cell] = {}
    placed = zip(packing.blocks, placement.sites, placement.slots, strict=True)
    for block, site, slot in sorted(placed, key=lambda entry: entry[0].shape == LONE_FLIP_FLOP):
        position = "" if block.shape == WHOLE_SITE else POSITIONS[slot % 4]
        for name, bel in block.bels.items():
            place = f"{site}.{position}{bel}"
            at[f"{site}.{position}5FF" if place in at else place] = cells[name]

    (supply,), (ground,) = netlist.nets[SUPPLY]["bits"], netlist.nets[GROUND]["bits"]
    for place, cell in at.items():
        cell["attributes"]["NEXTPNR_BEL"] = place
        if place.endswith("FF"):
            # A slice ties off an enable or a reset that is not used; routing them is slow.
            for port, idle in (("CE", supply), ("SR", ground)):
                if cell["connections"][port] == [idle]:
                    _disconnect(cell, port)
        elif place.endswith("6LUT"):
            lower = at.get(place.removesuffix("6LUT") + "5LUT")
            _assign_inputs([cell, lower] if lower else [cell])
            if lower:
                _connect(cell, "A6", "input", supply, "")
                _connect(lower, "O5", "output", lower["connections"]["O6"][0], _disconnect(lower, "O6"))


def _assign_inputs(luts: list[Cell]) -> None:
    """Give each net one pin. Two LUTs in one position are halves of a table, and share their pins."""
    nets = list(dict.fromkeys(bit for lut in luts for _, _, bit in pins(lut, "input")))
    for lut in luts:
        roles: dict[Bit, list[str]] = {}
        for port, _, bit in list(pins(lut, "input")):
            roles.setdefault(bit, []).append(_disconnect(lut, port))
        for bit, names in roles.items():
            _connect(lut, f"A{nets.index(bit) + 1}", "input", bit, " ".join(names))


def _disconnect(cell: Cell, port: str) -> str:
    del cell["connections"][port], cell["port_directions"][port]
    return cell["attributes"].pop(ORIGINAL_PORT + port)


def _connect(lut: Cell, port: str, direction: str, bit: Bit, role: str) -> None:
    lut["connections"][port], lut["port_directions"][port] = [bit], direction
    if role:
        lut["attributes"][ORIGINAL_PORT + port] = role
