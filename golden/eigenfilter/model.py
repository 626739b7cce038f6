"""The streaming eigenfilter, bit for bit."""

from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import ArrayLike

from eigenlattice.golden.device import Device
from eigenlattice.golden.eigenfilter.parameters import (
    DITHER_BITS,
    LOWEST_LEVEL,
    MEAN_GUARD_BITS,
    MEAN_LAG,
    METER_FRACTION,
    OUTPUT_BITS,
    RESIDUAL,
    SAMPLE,
    SCHEDULE,
    SNAPSHOT_BANK,
    STEP_FRACTION,
    WEIGHT,
    EigenfilterParameters,
)
from eigenlattice.golden.formats import Codes, Flags
from eigenlattice.golden.rate import DITHER_SEED
from eigenlattice.golden.rate_model import anneal, meter, next_dither
from eigenlattice.golden.saturation import saturate

WEIGHT_BITS = WEIGHT.bits
WEIGHT_FRACTION = WEIGHT.fraction
SAMPLE_SHIFT = WEIGHT.fraction - SAMPLE.fraction
RESIDUAL_BITS = RESIDUAL.bits
FINE_BITS = RESIDUAL.fraction - WEIGHT.fraction
COUNT, DITHER, POSITION, BANK, WARM, SATURATED = range(6)


class Constants(NamedTuple):
    output_fraction: int
    step_shift: int
    block: int
    saturates_each_sample: bool


class State(NamedTuple):
    """Arrays by input have a row for each component, then one for the mean."""

    accumulators: Codes
    banks: Codes
    """The accumulators' top bits: two banks that blocks use in turn, and the snapshot."""
    overflows: Codes
    """The sign of each weight that was beyond its range at the end of the last block."""
    energies: Codes
    levels: Codes
    scalars: Codes


@njit(cache=True)
def _publish(accumulators: Codes, bank: Codes) -> None:
    components, inputs = len(bank) - 1, bank.shape[1]
    for j in range(inputs):
        for i in range(components):
            bank[i, j] = saturate(accumulators[i, j] >> STEP_FRACTION, WEIGHT_BITS)
        bank[components, j] = accumulators[components, j] >> MEAN_GUARD_BITS


@njit(cache=True, nogil=True)
def _stream(samples: Codes, learn: bool, track: bool, state: State, fixed: Constants) -> Codes:
    accumulators, banks, overflows, energies, levels, scalars = state
    count, dither, position, bank, warm, clipped = scalars
    components, inputs = overflows.shape
    fraction = fixed.output_fraction
    surplus = fraction - FINE_BITS
    half = 1 << (surplus - 1)
    outputs = np.empty((len(samples), components), np.int64)
    residuals = np.empty((components + 1, inputs), np.int64)
    accumulator_bits = WEIGHT_BITS + STEP_FRACTION if fixed.saturates_each_sample else 48

    for t in range(len(samples)):
        for j in range(inputs):
            centred = (samples[t, j] << SAMPLE_SHIFT) - banks[bank, components, j]
            limited = saturate(centred, WEIGHT_BITS)
            residuals[0, j] = limited << FINE_BITS
            clipped |= limited ^ centred
        for i in range(components):
            total = 0
            for j in range(inputs):
                total += banks[bank, i, j] * residuals[i, j]
            total >>= 2 * WEIGHT_FRACTION + FINE_BITS - fraction
            y = outputs[t, i] = saturate(total, OUTPUT_BITS)
            clipped |= y ^ total
            for j in range(inputs):
                left = residuals[i, j] + ((~y * banks[bank, i, j] + half) >> surplus)
                limited = residuals[i + 1, j] = saturate(left, RESIDUAL_BITS)
                clipped |= limited ^ left
        if not learn:
            continue

        window, ends, count = anneal(count, track, SCHEDULE)
        position += 1
        block_ends = position == fixed.block
        mean_shift = MEAN_GUARD_BITS - ((window + MEAN_LAG) & ~1)
        for j in range(inputs):
            accumulators[components, j] += residuals[0, j] >> FINE_BITS << mean_shift
        for i in range(components):
            y = outputs[t, i]
            magnitude = (y ^ (y >> 63)) >> (fraction - METER_FRACTION)
            energies[i], levels[i] = meter(energies[i], levels[i], magnitude, ends, LOWEST_LEVEL)
            step = (y << fixed.step_shift) >> (levels[i] - LOWEST_LEVEL)
            step = (step + (dither & ((1 << DITHER_BITS) - 1))) >> DITHER_BITS if warm else 0
            if block_ends:
                for j in range(inputs):
                    if overflows[i, j]:
                        accumulators[i, j] = overflows[i, j] << (WEIGHT_FRACTION + STEP_FRACTION)
            for j in range(inputs):
                total = accumulators[i, j] + step * (residuals[i + 1, j] >> FINE_BITS)
                limited = accumulators[i, j] = saturate(total, accumulator_bits)
                clipped |= limited ^ total
        dither = next_dither(dither)
        warm |= ends

        if block_ends:
            _publish(accumulators, banks[bank])
            for i in range(components):
                for j in range(inputs):
                    excess = (accumulators[i, j] >> STEP_FRACTION) - banks[bank, i, j]
                    overflows[i, j] = np.sign(excess)
                    clipped |= excess
            position, bank = 0, 1 - bank

    scalars[:] = count, dither, position, bank, warm, int(clipped != 0)
    return outputs


class EigenfilterModel(Device):
    parameters: EigenfilterParameters

    def __init__(self, parameters: EigenfilterParameters) -> None:
        self.parameters = parameters
        self._registers = parameters.registers
        self._constants = Constants(
            parameters.output.fraction,
            parameters.step_shift,
            parameters.folding.block,
            parameters.folding.saturates_each_sample,
        )
        self.reset()

    def reset(self) -> None:
        self._controls = {name: self._registers[name].initial for name in ("freeze", "track")}
        self._restart(saturated=0)

    def _restart(self, saturated: int) -> None:
        initial = self.parameters.initial_state
        components = self.parameters.components
        self._state = State(
            accumulators=np.zeros_like(initial),
            banks=np.zeros((SNAPSHOT_BANK + 1, *initial.shape), np.int64),
            overflows=np.zeros_like(initial[:-1]),
            energies=np.zeros(components, np.int64),
            levels=np.zeros(components, np.int64),
            scalars=np.array([0, DITHER_SEED, 0, 0, 0, saturated], np.int64),
        )
        self.write("weights", initial[:-1])
        self.write("mean", initial[-1])

    def write(self, register: str, values: ArrayLike = 1) -> None:
        codes = self._registers[register].checked(values)
        state = self._state
        if register in self._controls:
            self._controls[register] = int(codes[0])
        elif register == "clear":
            state.scalars[SATURATED] = 0
        elif register == "restart":
            self._restart(state.scalars[SATURATED])
        elif register == "snapshot":
            _publish(state.accumulators, state.banks[SNAPSHOT_BANK])
        elif register == "mean":
            state.accumulators[-1] = codes << MEAN_GUARD_BITS
        elif register == "weights":
            state.accumulators[:-1] = codes.reshape(state.overflows.shape) << STEP_FRACTION
            state.overflows[:] = 0
        if register in ("freeze", "mean", "weights"):
            for bank in state.banks:
                _publish(state.accumulators, bank)

    def read(self, register: str) -> Codes:
        snapshot = self._state.banks[SNAPSHOT_BANK]
        readable = {
            **self._controls,
            "saturated": self._state.scalars[SATURATED],
            "weights": snapshot[:-1],
            "mean": snapshot[-1],
        }
        return np.array(readable.get(self._registers[register].name, 0), np.int64).ravel()

    def stream(self, samples: Codes, last: Flags | None = None) -> Codes:
        return _stream(
            np.ascontiguousarray(samples, np.int64),
            not self._controls["freeze"],
            bool(self._controls["track"]),
            self._state,
            self._constants,
        )
