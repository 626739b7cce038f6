"""The second-order neuron beside scipy on one core."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from scipy import signal

from benchmarks.measuring import MEGA_RATE, Settings, circuit, routed
from benchmarks.results import Row

CHANNELS = 16
SAMPLES = 1 << 21


def beside_scipy(
    work: str, target: float, options: dict[str, Any], settings: Settings
) -> Iterator[Row]:
    ours = routed(settings, circuit("lattice", order=2, **options))
    sos = signal.butter(2, 0.1, output="sos")
    shape = options["channels"], settings.size(SAMPLES) // options["channels"]
    samples = np.random.default_rng(0).normal(0, 0.2, shape)
    with_tanh = options["activation"] == "tanh"

    def filter_all() -> None:
        filtered = signal.sosfilt(sos, samples)
        if with_tanh:
            np.tanh(filtered, out=filtered)

    peer = "sosfilt" + " and numpy.tanh" * with_tanh + ", not learning" * ("learn" in options)
    theirs = settings.mega_rate(filter_all, samples.size)
    work = f"Lattice, order 2, {work}"
    yield Row(work, ours.mega_rate, MEGA_RATE, peer, theirs, target=target, details=str(ours))


def _interleaved(work: str, target: float, **options: Any) -> partial[Iterator[Row]]:
    options = {"channels": CHANNELS, "activation": "tanh"} | options
    return partial(beside_scipy, f"{options['channels']} channels{work}", target, options)


GROUPS = {
    "lattice-linear": _interleaved("", 380, activation="none"),
    "lattice-tanh": _interleaved(", tanh", 285),
    "lattice-learning": _interleaved(", learning", 250, learn=True),
    "lattice-single": partial(beside_scipy, "1 channel", 30, {"channels": 1, "activation": "tanh"}),
}
