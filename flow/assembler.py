"""FASM to configuration frames, by Project X-Ray's tables of the bits that each feature sets."""

import re
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray

from eigenlattice.flow.database import Database
from eigenlattice.golden.errors import InputError

WORD_BITS = 32
FRAME_WORDS = 101
FRAME_BITS = FRAME_WORDS * WORD_BITS
BUS_FILES = {"CLB_IO_CLK": "segbits_{}.db", "BLOCK_RAM": "segbits_{}.block_ram.db"}

LINE = re.compile(r"(\w+)\.([\w.]+)(?:\[(\d+)(?::(\d+))?\])?(?:\s*=\s*(?:\d*'([bodh]))?(\w+))?")
BASES = {"b": 2, "o": 8, "d": 10, "h": 16, None: 10}

Bits = list[tuple[int, int, bool]]
"""The frame, bit and value of each bit of a feature, counted from its tile's first."""


@dataclass(frozen=True)
class Frames:
    addresses: list[int]
    words: NDArray[np.uint32]
    """A row for each address."""

    def text(self) -> str:
        """The form that xc7frames2bit reads."""
        line = "0x%08X " + ",".join(["0x%08X"] * FRAME_WORDS) + "\n"
        rows = zip(self.addresses, self.words.tolist(), strict=True)
        return "".join(line % (address, *words) for address, words in rows)


def assemble(fasm: str, database: Database) -> Frames:
    """The frames of the whole part. An unknown feature, or two that disagree, are refused."""
    lines = [line.partition("#")[0].strip() for line in fasm.splitlines()]
    lines += database.lines(database.part_folder / "required_features.fasm")
    lines = list(filter(None, lines))
    lines += _step_down_idle_pins(lines, database)

    addresses = sorted(
        {
            int(bus["baseaddr"], 16) + frame
            for tile in database.tiles.values()
            for bus in tile["bits"].values()
            for frame in range(bus["frames"])
        }
    )
    row_of = {address: row for row, address in enumerate(addresses)}
    features = _Features(database)
    # The line that wants each bit clear, and the line that wants it set.
    wanted: tuple[dict[int, str], dict[int, str]] = ({}, {})
    for line in lines:
        for address, bit, value in features.bits(line):
            wanted[value][row_of[address] * FRAME_BITS + bit] = line
    for bit in wanted[False].keys() & wanted[True].keys():
        raise InputError(f"the FASM features {wanted[True][bit]} and {wanted[False][bit]} conflict")

    bits = np.zeros(len(addresses) * FRAME_BITS, np.bool_)
    bits[list(wanted[True])] = True
    return Frames(
        addresses, np.packbits(bits, bitorder="little").view("<u4").reshape(-1, FRAME_WORDS)
    )


class _Features:
    def __init__(self, database: Database) -> None:
        self.database = database
        self._table = cache(self._read_table)

    def bits(self, line: str) -> Bits:
        """The frame address, bit and value of all that one line of FASM decides."""
        if not (match := LINE.fullmatch(line)):
            raise InputError(f"not a line of FASM: {line[:80]}")
        name, feature, high, low, base, digits = match.groups()
        low = int(low or high or 0)
        width = int(high or 0) - low + 1
        try:
            value = int(digits, BASES[base]) if digits else 1
        except ValueError:
            raise InputError(f"not a number in the FASM line {line[:80]}") from None
        if width < 1 or value >> width:
            raise InputError(f"the value does not fit its range in the FASM line {line[:80]}")
        try:
            tile = self.database.tiles[name]
            bus_name, indexed = self._table(tile["type"], _alias(tile))[feature]
            chosen = [indexed[low + index] for index in range(width) if value >> index & 1]
            if not any(chosen):
                return []
            bus = tile["bits"][bus_name]
        except KeyError:
            raise InputError(f"{self.database.part.name} has no feature {line[:80]}") from None
        address, first = int(bus["baseaddr"], 16), bus["offset"] * WORD_BITS
        # A tile with one I/O site is half of a tile with two.
        origin = first - bus["alias"]["start_offset"] * WORD_BITS if "alias" in bus else first
        placed = [(address + frame, origin + bit, on) for bits in chosen for frame, bit, on in bits]
        if "alias" in bus:
            inside = range(first, first + bus["words"] * WORD_BITS)
            if any(on and bit not in inside for _, bit, on in placed):
                raise InputError(f"{self.database.part.name} has no feature {line[:80]}")
            return [entry for entry in placed if entry[1] in inside]
        return placed

    def _read_table(self, kind: str, alias: str | None) -> dict[str, tuple[str, dict[int, Bits]]]:
        """For each feature of a tile type, its bus and the bits of each of its indices."""
        table: dict[str, tuple[str, dict[int, Bits]]] = {}
        for bus, file in BUS_FILES.items():
            for line in self.database.lines(file.format((alias or kind).lower())):
                name, *bits = line.split()
                feature, _, index = name.partition(".")[2].rstrip("]").partition("[")
                positions = (bit.lstrip("!").split("_") for bit in bits)
                table.setdefault(feature, (bus, {}))[1][int(index or 0)] = [
                    (int(frame), int(bit), text[0] != "!")
                    for text, (frame, bit) in zip(bits, positions, strict=True)
                ]
        # Pseudo-connections are always there, and have no bits.
        for source in filter(None, (kind, alias)):
            for line in self.database.lines(f"ppips_{source.lower()}.db"):
                table[line.split()[0].partition(".")[2]] = ("", {0: []})
        return table


def _alias(tile: dict) -> str | None:
    return tile["bits"].get("CLB_IO_CLK", {}).get("alias", {}).get("type")


def _step_down_idle_pins(lines: list[str], database: Database) -> list[str]:
    """In a bank that runs at 1.8 V or less, the pins that are not used must be told so too."""
    io_features = [line.split(".", 2) for line in lines if line[1:].startswith("IOB33")]
    used = {(tile, site) for tile, site, *_ in io_features}
    bank_of = {pin["tile"]: pin["bank"] for pin in database.pins}
    low = {bank_of[tile]: rest[-1] for tile, *rest in io_features if rest[-1].endswith("STEPDOWN")}
    return [
        f"{tile}.{site}.{low[bank]}"
        for tile, bank in bank_of.items()
        if bank in low
        for site in _io_sites(database.tiles[tile])
        if (tile, site) not in used
    ]


def _io_sites(tile: dict) -> list[str]:
    alias = tile["bits"]["CLB_IO_CLK"].get("alias")
    if alias is None:
        return ["IOB_Y0", "IOB_Y1"]
    return ["IOB_Y0" if alias["start_offset"] else "IOB_Y1"]
