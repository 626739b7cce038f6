"""The benchmark's bookkeeping and its CPU peer. No test here depends on a speed."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).parents[2]


@pytest.fixture(autouse=True)
def importable(monkeypatch):
    monkeypatch.syspath_prepend(ROOT)


@pytest.mark.parametrize(
    ("options", "ratio", "verdict"),
    [
        ({"target": 300}, "3x", ">= 300: met"),
        ({"target": 301}, "3x", ">= 301: MISSED"),
        ({"target": 300, "most_dsps": (28, 27)}, "3x", ">= 300, <= 27 DSP: MISSED"),
        ({"target_ratio": 2, "lower_is_better": True}, "0.333x", ">= 2x: MISSED"),
        ({"target": 400, "lower_is_better": True}, "0.333x", "<= 400: met"),
    ],
)
def test_ratios_and_verdicts(options, ratio, verdict):
    from benchmarks.results import Row

    assert Row("work", 300, "MHz", "peer", 100, **options).cells()[4:6] == (ratio, verdict)


def test_the_cpu_peer_learns_the_principal_components():
    from benchmarks.eigenfilter import hebbian

    rng = np.random.default_rng(0)
    axes = np.linalg.qr(rng.normal(size=(3, 3)))[0]
    samples = (rng.normal(0, [1, 0.6, 0.3], (200_000, 3)) @ axes).astype("f4")
    weights = np.eye(2, 3, dtype="f4")
    hebbian(3, 2)(samples, weights, np.empty((len(samples), 2), "f4"))
    assert np.abs(np.sum(weights * axes[:2], axis=1)) == pytest.approx(1, abs=0.01)


def test_chosen_rows_are_printed_and_appended(tmp_path):
    command = [sys.executable, "-m", "benchmarks", "command-start", "--quick", "-o", tmp_path]
    for more in ([], ["--append"]):
        printed = subprocess.check_output(command + more, cwd=ROOT, text=True)
        assert printed.count("python -c pass") == 2
    assert (tmp_path / "results.md").read_text().count("| eigenlattice list |") == 2
