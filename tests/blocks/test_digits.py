"""Sums in digits and memories in banks, against Python's own integers and lists."""

import numpy as np
import pytest
from amaranth.hdl import Module, Signal, signed
from amaranth.sim import Simulator

from eigenlattice.hw.banked_ram import BankedRam, read_clocks
from eigenlattice.hw.digits import Digits
from eigenlattice.hw.pipeline import Taps


def simulated(m, inputs, rows, output):
    """The output in each clock, with a row on the inputs."""
    seen = []

    async def bench(context):
        for row in rows:
            for signal, value in zip(inputs, row, strict=True):
                context.set(signal, int(value))
            seen.append(context.get(output))
            await context.tick()

    simulator = Simulator(m)
    simulator.add_clock(1e-8)
    simulator.add_testbench(bench)
    simulator.run()
    return seen


@pytest.mark.parametrize(("bits", "count"), [(9, 1), (17, 2), (43, 3), (62, 5)])
def test_words_are_summed_and_accumulated(bits, count):
    rng, m, digits = np.random.default_rng(bits), Module(), Digits.of(bits)
    words, opens = [Signal(signed(bits - 6)) for _ in range(count)], Signal()
    skewed = [digits.skewed(m, word, f"word{n}") for n, word in enumerate(words)]
    total = digits.accumulated(m, "total", digits.summed(m, "tree", skewed), Taps(m, opens, "o"), 5)
    levels, half = (count - 1).bit_length(), 1 << bits - 7
    rows = rng.choice([-half, -1, half - 1, *rng.integers(-half, half, 5)], (80, count)).tolist()
    rows = [[*row, (clock - levels) % 7 == 0] for clock, row in enumerate(rows)]
    seen = simulated(m, [*words, opens], rows, digits.aligned(m, total, "digit"))
    wanted = [5 + sum(sum(row[:-1]) for row in rows[n - n % 7 : n + 1]) for n in range(70)]
    assert seen[levels + 1 + digits.skew :][:70] == wanted


@pytest.mark.parametrize("depth", [2049, 4096, 5500])
def test_banks_act_as_one_memory(depth):
    rng, m = np.random.default_rng(depth), Module()
    contents = rng.integers(1 << 20, size=depth).tolist()
    write_at, word, writes, read_at = inputs = [*map(Signal, (13, 20, 1, 13))]
    ram = BankedRam(m, "ram", 20, depth, contents)
    ram.write(write_at, word, writes)
    places = [*range(0, depth, 1024), *range(1023, depth, 1024), depth - 1]
    columns = rng.choice(places, 300), rng.integers(1 << 20, size=300), rng.integers(2, size=300)
    rows = np.transpose([*columns, rng.choice(places, 300)]).tolist()
    seen = simulated(m, inputs, rows, ram.read(read_at, "word"))
    wanted = []
    for place, value, written, source in rows:
        wanted.append(contents[source])
        contents[place] = value if written else contents[place]
    late = read_clocks(depth, fast=True)
    assert seen[late:] == wanted[:-late]
