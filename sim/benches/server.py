"""The cocotb side of harness.v: it carries out the commands of sim.live, one a line."""

import struct
import sys
from pathlib import Path
from typing import Any

import cocotb
from cocotb.triggers import FallingEdge, First, RisingEdge, Timer

PERIOD_NS = 10
HEARTBEAT_CLOCKS = 2048


def say(word: str) -> None:
    print(f"\n@{word}", flush=True)


async def clocks(count: int) -> None:
    await Timer(count * PERIOD_NS, "ns")


async def reset(dut: Any) -> bool:
    dut.aresetn.value = 0
    await clocks(1)
    dut.aresetn.value = 1
    return True


async def stream(dut: Any, rows: int, patience: int) -> bool:
    dut.rows.value = rows
    dut.running.value = 1
    ended, left, quiet = FallingEdge(dut.running), rows, 0
    while await First(ended, Timer(HEARTBEAT_CLOCKS * PERIOD_NS, "ns")) is not ended:
        say("alive")
        before, left = left, int(dut.to_receive.value)
        quiet = quiet + HEARTBEAT_CLOCKS if left == before else 0
        if quiet > patience:
            return False
    return True


async def access(dut: Any, settle: int, patience: int) -> bool:
    await clocks(settle)
    reply = bytearray()
    for write, address, data in struct.iter_unpack("<3I", Path("request").read_bytes()):
        dut.reg_write.value = write
        dut.reg_address.value = address
        dut.reg_write_data.value = data
        dut.reg_request.value = 1
        await clocks(1)
        dut.reg_request.value = 0
        done = RisingEdge(dut.reg_done)
        if await First(done, Timer(patience * PERIOD_NS, "ns")) is not done:
            return False
        await FallingEdge(dut.aclk)
        word = dut.reg_read_data.value
        reply += struct.pack("<Ii", *((int(word), 0) if word.is_resolvable else (0, -1)))
        await clocks(1)
        say("alive")
    Path("reply").write_bytes(reply)
    return True


@cocotb.test()
async def serve(dut: Any) -> None:
    commands: dict[str, Any] = {"reset": reset, "stream": stream, "access": access}
    for line in sys.stdin:
        name, *arguments = line.split()
        await FallingEdge(dut.aclk)
        answered = await commands[name](dut, *map(int, arguments))
        say("surplus" if dut.surplus.value else "done" if answered else "stuck")
