"""The peer of the Icarus back end: a cocotb bench that wakes on every clock."""

import json
import time
from pathlib import Path
from typing import Any

import cocotb
from cocotb.clock import Clock
from cocotb.triggers import ClockCycles, RisingEdge


@cocotb.test()
async def stream(dut: Any) -> None:
    words = json.loads(Path("words.json").read_text())
    Clock(dut.aclk, 10, "ns").start()
    for port in (dut.aresetn, dut.s_axis_tvalid, dut.s_axis_tlast, dut.reg_request):
        port.value = 0
    dut.m_axis_tready.value = 1
    await ClockCycles(dut.aclk, 2)
    dut.aresetn.value = 1

    began, sent, edge = time.perf_counter(), 0, RisingEdge(dut.aclk)
    outputs: list[int] = []
    dut.s_axis_tvalid.value, dut.s_axis_tdata.value = 1, words[0]
    while len(outputs) < len(words):
        await edge
        if dut.m_axis_tvalid.value:
            outputs.append(int(dut.m_axis_tdata.value))
        if sent < len(words) and dut.s_axis_tready.value:
            sent += 1
            if sent < len(words):
                dut.s_axis_tdata.value = words[sent]
            else:
                dut.s_axis_tvalid.value = 0
    Path("seconds.json").write_text(json.dumps(time.perf_counter() - began))
