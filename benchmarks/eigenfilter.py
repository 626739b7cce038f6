"""The eigenfilter beside one CPU core, and beside the paper's design in the same flow."""

from collections.abc import Callable, Iterator

import numpy as np
from numba import njit
from sklearn.decomposition import IncrementalPCA
from threadpoolctl import threadpool_limits

from benchmarks.measuring import MEGA_RATE, Routed, Settings, circuit, routed
from benchmarks.results import Row
from eigenlattice.reproduce.eigenfilter.race import clocks_to_converge

CPU = "float32 GHA in numba, one core"
PAPER = "--preset paper"
CPU_PRODUCTS = 1 << 25


def three_by_three(settings: Settings) -> Iterator[Row]:
    ours = _routed(settings, 3, 3)
    yield _beside_cpu(settings, ours, 3, 3, target=300, most_dsps=27)


def eight_by_four(settings: Settings) -> Iterator[Row]:
    ours = _routed(settings, 8, 4)
    yield _beside_cpu(settings, ours, 8, 4, target=250, most_dsps=96)


def folded(settings: Settings) -> Iterator[Row]:
    ours = _routed(settings, 64, 8)
    yield _beside_cpu(settings, ours, 64, 8, target=22, most_dsps=220)
    samples = _samples(settings, 64, 8)
    with threadpool_limits(1):
        theirs = settings.mega_rate(lambda: IncrementalPCA(8).fit(samples), len(samples))
    yield Row("Eigenfilter 64 x 8", ours.mega_rate, MEGA_RATE, "IncrementalPCA, one core", theirs)
    yield Row("Eigenfilter 64 x 8, clock", ours.mhz, "MHz", target=200)


def beside_paper(settings: Settings) -> Iterator[Row]:
    ours, paper = _routed(settings, 3, 3), _routed(settings, 3, 3, preset="paper")
    rates = ours.mega_rate, MEGA_RATE, PAPER, paper.mega_rate
    yield Row("Eigenfilter 3 x 3", *rates, target_ratio=10, details=f"peer: {paper}")
    rates = ours.mega_rate / ours.dsps, MEGA_RATE, PAPER, paper.mega_rate / paper.dsps
    yield Row("Eigenfilter 3 x 3, per DSP", *rates, target_ratio=20)
    clocks = clocks_to_converge()
    for entrant, peer in ("paper", PAPER), ("paper_best", f"{PAPER}, with its best --epochs"):
        yield Row(
            "Time to 0.999 on stock returns",
            *(clocks["streaming"] / ours.mhz, "us", peer, clocks[entrant] / paper.mhz),
            lower_is_better=True,
            target_ratio=2,
            details=f"{clocks['streaming']:,.0f} clocks against {clocks[entrant]:,.0f}",
        )


def _routed(settings: Settings, inputs: int, components: int, **options: str) -> Routed:
    return routed(settings, circuit("eigenfilter", inputs=inputs, components=components, **options))


def _samples(settings: Settings, inputs: int, components: int) -> np.ndarray:
    shape = settings.size(CPU_PRODUCTS // (inputs * components)), inputs
    return np.random.default_rng(0).normal(0, 1 / np.arange(1, inputs + 1), shape).astype("f4")


def _beside_cpu(
    settings: Settings, ours: Routed, inputs: int, components: int, target: float, most_dsps: int
) -> Row:
    samples, learn = _samples(settings, inputs, components), hebbian(inputs, components)
    weights = np.eye(components, inputs, dtype=np.float32)
    scores = np.empty((len(samples), components), np.float32)
    theirs = settings.mega_rate(lambda: learn(samples, weights, scores), len(samples))
    return Row(
        f"Eigenfilter {inputs} x {components}",
        *(ours.mega_rate, MEGA_RATE, CPU, theirs),
        target=target,
        most_dsps=(ours.dsps, most_dsps),
        details=str(ours),
    )


def hebbian(inputs: int, components: int) -> Callable[[np.ndarray, np.ndarray, np.ndarray], None]:
    """Sanger's rule at a fixed rate, compiled for one size so that its loops unroll."""
    rate = np.float32(2**-10)

    @njit(fastmath=True)
    def learn(samples: np.ndarray, learned: np.ndarray, scores: np.ndarray) -> None:
        # Arrays made here cannot alias, which lets the compiler keep them in registers.
        weights = np.empty((components, inputs), np.float32)
        residual = np.empty(inputs, np.float32)
        weights[:] = learned
        for t in range(len(samples)):
            for j in range(inputs):
                residual[j] = samples[t, j]
            for i in range(components):
                y = np.float32(0)
                for j in range(inputs):
                    y += weights[i, j] * samples[t, j]
                scores[t, i] = y
                for j in range(inputs):
                    residual[j] -= y * weights[i, j]
                    weights[i, j] += rate * y * residual[j]
        learned[:] = weights

    return learn


GROUPS = {
    "eigenfilter-3x3": three_by_three,
    "eigenfilter-paper": beside_paper,
    "eigenfilter-8x4": eight_by_four,
    "eigenfilter-64x8": folded,
}
