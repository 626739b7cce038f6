import numpy as np
import pytest

from eigenlattice.cli import main


@pytest.fixture
def cli(capsys, tmp_path, monkeypatch):
    """Runs a command in a scratch folder; gives its exit status and all that it printed."""
    monkeypatch.chdir(tmp_path)

    def call(*words):
        status = main([str(word) for word in words])
        return status, "".join(capsys.readouterr())

    return call


@pytest.fixture
def recording(tmp_path):
    """A file of three correlated signals beside a date, and their values."""
    values = np.random.default_rng(0).normal(size=(200, 3)) @ [[2, 1, 0], [0, 1, 0.5], [0, 0, 0.3]]
    dates = np.datetime64("2024-01-01") + np.arange(len(values))
    rows = [",".join(map(str, [date, *row])) for date, row in zip(dates, values, strict=True)]
    path = tmp_path / "my recording.csv"
    path.write_text("\n".join(["date,a,b,c", *rows]))
    return path, values
