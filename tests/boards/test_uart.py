"""Bit timing at real clock rates, against a line that is computed in continuous time."""

import numpy as np
import pytest
from amaranth.sim import Simulator

from eigenlattice.boards.gateware import uart

MESSAGE = [0x00, 0xFF, 0x55, 0xAA, 0x7E, 0x01, 0x80]
CLOCKS_PER_BIT = [6, 6.49, 33.333 / 2, 50, 62.5]


def simulate(circuit, bench):
    simulator = Simulator(circuit)
    simulator.add_clock(1e-8)
    simulator.add_testbench(bench)
    simulator.run()


@pytest.mark.parametrize("rate_error", [-0.02, 0.02])
@pytest.mark.parametrize("clocks_per_bit", CLOCKS_PER_BIT)
def test_the_receiver_follows_a_sender_that_is_off(clocks_per_bit, rate_error):
    bits = [1] + [bit for byte in MESSAGE for bit in (0, *(byte >> n & 1 for n in range(8)), 1)]
    receiver, received = uart.Receiver(clocks_per_bit), []

    async def bench(ctx):
        for time in np.arange(0, len(bits) + 2, (1 + rate_error) / clocks_per_bit):
            ctx.set(receiver.rx, bits[min(int(time), len(bits) - 1)])
            await ctx.tick()
            if ctx.get(receiver.o.valid):
                received.append(ctx.get(receiver.o.payload))

    simulate(receiver, bench)
    assert received == MESSAGE


@pytest.mark.parametrize("rate_error", [-0.02, 0.02])
@pytest.mark.parametrize("clocks_per_bit", CLOCKS_PER_BIT)
def test_a_receiver_that_is_off_follows_the_transmitter(clocks_per_bit, rate_error):
    transmitter, line = uart.Transmitter(clocks_per_bit), []

    async def bench(ctx):
        waiting = list(MESSAGE)
        for _ in range(round(11 * len(MESSAGE) * clocks_per_bit)):
            ctx.set(transmitter.i.valid, bool(waiting))
            ctx.set(transmitter.i.payload, waiting[0] if waiting else 0)
            if ctx.get(transmitter.i.ready):
                del waiting[:1]
            line.append(ctx.get(transmitter.tx))
            await ctx.tick()

    simulate(transmitter, bench)
    middles = (np.arange(10) + 0.5) * clocks_per_bit * (1 + rate_error)
    clock = 0
    for byte in MESSAGE:
        samples = line.index(0, clock) + middles.astype(int)
        assert [line[at] for at in samples] == [0, *(byte >> n & 1 for n in range(8)), 1]
        clock = samples[-1]
    assert all(line[clock:])
