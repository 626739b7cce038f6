"""cocotbext-axi's manager on the AXI4-Lite block of the toy core."""

import pickle
import random
from pathlib import Path

import cocotb
from cocotb.clock import Clock
from cocotb.triggers import ClockCycles, gather
from cocotbext.axi import AxiLiteBus, AxiLiteMaster, AxiResp

OFFSETS = pickle.loads(Path("plan.pickle").read_bytes())


@cocotb.test(timeout_time=1, timeout_unit="ms")
async def registers_and_counters(dut):
    cocotb.start_soon(Clock(dut.aclk, 10, "ns").start(start_high=False))
    dut.s_axis_tvalid.value = dut.s_axis_tlast.value = dut.m_axis_tready.value = 0
    dut.aresetn.value = 0
    host = AxiLiteMaster(AxiLiteBus.from_prefix(dut, "s_axi"), dut.aclk, dut.aresetn, False)
    writer, reader = host.write_if, host.read_if
    for channel in (
        *(writer.aw_channel, writer.w_channel, writer.b_channel),
        *(reader.ar_channel, reader.r_channel),
    ):
        channel.set_pause_generator(iter(lambda: random.random() < 0.5, None))
    await ClockCycles(dut.aclk, 2)
    dut.aresetn.value = 1

    assert await host.read_dword(OFFSETS["gain"]) == 16
    for gain in range(20, 40):
        both = host.write_dword(OFFSETS["gain"], gain), host.read_dword(OFFSETS["gain"])
        assert (await gather(*both))[1] in (16 if gain == 20 else gain - 1, gain)
        assert await host.read_dword(OFFSETS["gain"]) == gain
    assert (await host.write(OFFSETS["gain"], b"\x01")).resp == AxiResp.SLVERR
    assert await host.read_dword(OFFSETS["gain"]) == 39
    assert await host.read_dword(OFFSETS["stalls"] + 8) == 0

    async def counters():
        await host.write_dword(OFFSETS["latch_counters"], 1)
        names = "clocks", "transfers_in", "transfers_out", "stalls"
        return [await host.read_qword(OFFSETS[name]) for name in names]

    dut.s_axis_tdata.value = 0xFFFF
    dut.s_axis_tvalid.value = 1
    await ClockCycles(dut.aclk, 3)
    dut.s_axis_tvalid.value = 0
    await ClockCycles(dut.aclk, 20)
    _, taken, given, stalls = await counters()
    assert (taken, given) == (3, 0)
    assert stalls > 10
    assert await host.read_qword(OFFSETS["totals"]) == 2**64 - 3

    # While the core runs at full rate, only counters latched in one clock keep their distance.
    dut.s_axis_tvalid.value = dut.m_axis_tready.value = 1
    await ClockCycles(dut.aclk, 30)
    before = await counters()
    # From this state, the counters pass into their high word, and `clocks` wraps.
    dut.axi_lite_clocks.value = 2**48 - 5
    dut.axi_lite_transfers_in.value = 2**32 - 5 + before[1] - before[2]
    dut.axi_lite_transfers_out.value = 2**32 - 5
    await ClockCycles(dut.aclk, 10)
    clocks, taken, given, stalls = await counters()
    assert taken - given == before[1] - before[2] > 0
    assert 0 < clocks == given - 2**32 < 100
    assert stalls == before[3]
