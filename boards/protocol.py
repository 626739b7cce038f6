"""The serial protocol, for the board's circuit and its host alike.

A request reads or writes up to 256 words of `LINK`, and gets one reply:

    request   tag (16 bits), previous (16), address (23), words - 1 (8), write (1), written words
    reply     tag (16), latest (16), read words

The board keeps `latest`, the tag of the last write that it carried out, and carries out a write
only if `previous` equals it. So a request may be sent any number of times and acts once, and a
board that has lost its state shows it in the next reply.
"""

import struct
import zlib

from eigenlattice.golden.registers import Register, RegisterMap

DEFAULT_BAUD = 2_000_000
BAUD_RANGE = (1200, 12_000_000)
BITS_PER_BYTE = 10
"""On the wire, with start and stop bit."""

FLAG = 0x7E
ESCAPE = 0x7D
ESCAPE_MASK = 0x20
CRC_BYTES = 4

REQUEST = struct.Struct("<HHI")
REPLY = struct.Struct("<HH")
ADDRESS_BITS = 23
COUNT_BITS = 8
WORD_BYTES = 4
MOST_WORDS = 1 << COUNT_BITS

LANE_ADDRESS_BITS = 13
"""A memory's window has this many address bits for each lane; a word is two entries."""
MOST_LANES = 128
WINDOW_WORDS = MOST_LANES << LANE_ADDRESS_BITS
ENTRY_COUNT_BITS = LANE_ADDRESS_BITS + 2
PASS_COUNT_BITS = 16

# One write from `clear` or `input_entries` to `start` begins a run; one read from `busy` polls it.
LINK = RegisterMap(
    Register("input_entries", "rw", "Entries of `inputs` in a pass.", ENTRY_COUNT_BITS),
    Register("output_entries", "rw", "Entries of `outputs` in a pass.", ENTRY_COUNT_BITS),
    Register("passes", "rw", "Passes in a run.", PASS_COUNT_BITS),
    Register("mark_last", "rw", "1 to raise tlast with the last row of each pass."),
    Register("start", "w", "Starts a run."),
    Register("busy", "r", "1 until the run's last output is stored."),
    Register("cycles", "r", "Clocks that the run has taken.", 32),
    Register("checksum", "r", "CRC-32 of all output entries since `clear`.", 32),
    Register("reset", "w", "Ends a run and resets the core."),
    Register("identity", "r", "What the board holds.", 32, count=WINDOW_WORDS),
    Register("core", "rw", "The core's own registers.", 32, count=WINDOW_WORDS),
    Register("inputs", "w", "Rows for the core.", 32, count=WINDOW_WORDS),
    Register("outputs", "r", "Rows from the core's latest pass.", 32, count=WINDOW_WORDS),
)


def lane_address(window: str, lane: int) -> int:
    return LINK.address(window) + (lane << LANE_ADDRESS_BITS)


def request_header(tag: int, previous: int, address: int, words: int, write: bool) -> bytes:
    command = address | (words - 1) << ADDRESS_BITS | write << (ADDRESS_BITS + COUNT_BITS)
    return REQUEST.pack(tag, previous, command)


def framed(message: bytes) -> bytes:
    """The message and its CRC-32 between two flags, with flags and escapes inside it escaped."""
    body = message + _crc(message)
    for special in (ESCAPE, FLAG):
        body = body.replace(bytes([special]), bytes([ESCAPE, special ^ ESCAPE_MASK]))
    return bytes([FLAG, *body, FLAG])


def unframed(body: bytes) -> bytes:
    """The message in what came between two flags; empty if it is damaged."""
    for special in (FLAG, ESCAPE):
        body = body.replace(bytes([ESCAPE, special ^ ESCAPE_MASK]), bytes([special]))
    message = body[:-CRC_BYTES]
    return message if body[-CRC_BYTES:] == _crc(message) else b""


def _crc(message: bytes) -> bytes:
    return zlib.crc32(message).to_bytes(CRC_BYTES, "little")
