"""Every tests/AREA/subject.py: a core's `circuit(rng)`, `typical()` and `steps(...)`."""

from importlib import import_module
from pathlib import Path

import numpy as np
import pytest
from conformance import check_steps

from eigenlattice.sim.steps import Read, Stream, perform

AREAS = sorted(file.parent.name for file in Path(__file__).parent.glob("*/subject.py"))
SUBJECTS = {area: import_module(f"{area}.subject") for area in AREAS}
each_subject = pytest.mark.parametrize("subject", SUBJECTS.values(), ids=AREAS)


def check_random_core(subject, seed):
    """Random legal parameters and stimulus, for about 4000 clocks on Icarus."""
    rng = np.random.default_rng([seed, 7])
    core = subject.circuit(rng)
    print(core.parameters)
    samples = int(np.clip(4000 // core.interval, 60, 1000))
    check_steps(core, subject.steps(core.parameters, rng, samples))


class Trial:
    """A core's stimulus on Verilator, at every pace. The mutation campaign measures this."""

    PACES = ((0, 0), (0.5, 0), (0, 0.6), (0.3, 0.3), (0.95, 0), (0, 0.97))
    CLOCKS = (*[3000] * 2, *[6000] * 4, *[20_000] * 2, *[60_000] * 3, 10_000, 10**6)
    SHUFFLED = 36
    """Further rounds, with the steps in any order and every register read after each."""

    def __init__(self, subject):
        self.core = subject.typical()
        parameters, self.rounds = self.core.parameters, []
        reads = [Read(each.name) for each in parameters.registers if "r" in each.access]
        for seed, clocks in enumerate([*self.CLOCKS, *[8000] * self.SHUFFLED]):
            rng = np.random.default_rng(seed)
            steps = subject.steps(parameters, rng, max(clocks // self.core.interval, 400))
            if seed >= len(self.CLOCKS):
                actions = [step for step in steps if not isinstance(step, Read)]
                order = rng.permutation(len(actions))
                steps = [step for at in order for step in (actions[at], *reads)]
            self.rounds.append((steps, perform(parameters.model(), steps)))

    def run(self, device):
        """Raises AssertionError or CheckError at the first difference."""
        core = self.core
        for number, (steps, expected) in enumerate(self.rounds):
            device.pace(*self.PACES[number % len(self.PACES)])
            if number:
                device.interrupt(core.latency * (number + 1) // 3 + number)
            for step, wanted in zip(steps, expected, strict=True):
                assert np.array_equal(perform(device, [step])[0], wanted), (number, step)
                if number in (1, len(self.CLOCKS)) and isinstance(step, Stream):
                    self.stray_accesses(device)
        self.timing(device)

    def stray_accesses(self, device):
        """An access that no register allows reads 0, and changes nothing."""
        registers = self.core.parameters.registers
        allowed = {
            registers.address(register.name) + word: register.access
            for register in registers
            for word in range(register.words)
        }
        for address in range(1 << registers.address_bits):
            if "w" not in allowed.get(address, ""):
                device.access(address, True, [0xFFFF_FFFF])
            if "r" not in allowed.get(address, ""):
                assert device.access(address, False, [0])[0] == 0

    def timing(self, device):
        core = self.core
        samples = next(step.samples for step in self.rounds[0][0] if isinstance(step, Stream))
        device.pace(0, 0)
        device.reset()
        device.stream(samples)
        device.read("saturated")
        before = device.clocks()
        device.stream(samples)
        clocks = device.clocks() - before
        assert clocks <= (len(samples) + 1) * core.interval + core.latency
