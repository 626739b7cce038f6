"""The formats, tables and settings of the learning rule, for model and circuit both."""

import math
from functools import cache

import numpy as np

from eigenlattice.golden.formats import Format
from eigenlattice.golden.rate import Schedule
from eigenlattice.golden.registers import Register
from eigenlattice.golden.tanh.builder import build_table
from eigenlattice.golden.tanh.table import FunctionTable

STATE_FRACTION = 18
LADDER_FRACTION = 13
SUM = Format(20, 16)
TANH = Format(16, 15)
ANGLE = Format(18, 17)
ANGLE_LIMIT = math.pi / 2 * (1 - 2**-9)
"""The angle that a code of 1 stands for. At pi/2 no signal would pass, and no gradient."""
ROTATION = Format(18, 17)
ROTATION_RADIUS = 1 - 1.25 * ROTATION.step
"""Leaves room for the tables' errors, so that every angle's rotation is passive."""

DELTA = Format(18, 16)
"""The error times the activation's slope."""
GRADIENT = Format(23, SUM.fraction)
"""The states of the second lattice, from which the angles' regressors come."""
REGRESSOR = Format(18, 11)
STEP = Format(25, 26)
"""Delta times the rate: a weight moves by its step times its regressor."""
GUARD_BITS = 18
"""A weight is kept with this many bits below those that the filter uses."""
LADDER_UPDATE_SHIFT = STEP.fraction + REGRESSOR.fraction - LADDER_FRACTION - GUARD_BITS
ANGLE_UPDATE_SHIFT = STEP.fraction + REGRESSOR.fraction - ANGLE.fraction - GUARD_BITS

METERED = Format(REGRESSOR.bits - 5, REGRESSOR.fraction - 5)
"""The bits of a regressor that the power meters see."""
METER_SHIFT = REGRESSOR.fraction - METERED.fraction
CAUTION_SHIFT = DELTA.fraction - METERED.fraction - 3
"""The power meters count 8 delta as a regressor, so that a noisy target lowers the rate."""
LEVEL_FLOOR = 7
RATE_BITS = 4
FASTEST = (1 << RATE_BITS) - 1
UNIT_RATE = 12
"""At this rate a step is delta over the window's energy."""
STEP_SHIFT = (
    STEP.fraction - DELTA.fraction + 2 * METERED.fraction + FASTEST - UNIT_RATE - LEVEL_FLOOR
)
"""step = (delta << STEP_SHIFT) >> (level - LEVEL_FLOOR + FASTEST - rate)."""
SCHEDULE = Schedule(first_window=6, last_window=12, tracking_window=8, windows_per_stage=10)

UPDATE_DELAY = 8
LONGEST_DELAY_LINE = 1024
"""The words of one RAMB18E1."""

SETTINGS = (
    Register("ladder_rate", "rw", "Each step up doubles the ladder's rate.", RATE_BITS, initial=13),
    Register("angle_rate", "rw", "The same for the angles; 0 holds them.", RATE_BITS, initial=11),
    Register("track", "rw", "1 keeps the rates up to follow a changing plant; 0 anneals them."),
    Register(
        "guide", "rw", "1 lets the target guide the angles until annealing begins.", initial=1
    ),
)
DEFAULT_SETTINGS = {register.name: register.initial for register in SETTINGS}
CONTROLS = (
    Register("freeze", "rw", "1 holds all weights."),
    Register("restart", "w", "Starts the annealing again, from the present weights."),
)


@cache
def tanh_table() -> FunctionTable:
    return build_table(np.tanh, SUM, TANH, entries=512, interpolated=True)


@cache
def rotation_tables() -> tuple[FunctionTable, FunctionTable]:
    """Sine and cosine of an angle's code."""

    def table(function: np.ufunc) -> FunctionTable:
        return build_table(
            lambda angle: ROTATION_RADIUS * function(angle * ANGLE_LIMIT),
            ANGLE,
            ROTATION,
            entries=512,
            interpolated=True,
        )

    return table(np.sin), table(np.cos)
