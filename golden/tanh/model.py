"""The `tanh` core, bit for bit. It has no state, so numpy is as fast as a compiled loop."""

import numpy as np
from numpy.typing import ArrayLike

from eigenlattice.golden.device import Device
from eigenlattice.golden.formats import Codes, Flags
from eigenlattice.golden.tanh.parameters import TanhParameters
from eigenlattice.golden.tanh.table import CODES_AT_ONCE


class TanhModel(Device):
    parameters: TanhParameters

    def __init__(self, parameters: TanhParameters) -> None:
        self.parameters = parameters

    def reset(self) -> None:
        """There is no state."""

    def write(self, register: str, values: ArrayLike = 1) -> None:
        self.parameters.registers[register].checked(values)

    def read(self, register: str) -> Codes:
        """A table's results always fit its output, so `saturated` stays 0."""
        return np.zeros(self.parameters.registers[register].count, np.int64)

    def stream(self, samples: Codes, last: Flags | None = None) -> Codes:
        results = np.empty(samples.shape, np.int64)
        for start in range(0, len(samples), CODES_AT_ONCE):
            rows = slice(start, start + CODES_AT_ONCE)
            results[rows] = self.parameters.table(samples[rows])
        return results
