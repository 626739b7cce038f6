"""Real processes, stopped in the ways that real ones are."""

import os
import resource
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest

COMMAND = [sys.executable, "-m", "eigenlattice", "run", "tanh", "long.npy", "-o", "out"]


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return found


def descendants(pid):
    """The name of each process under this one, by its number."""
    found = {}
    with suppress(FileNotFoundError, ProcessLookupError):
        for child in Path(f"/proc/{pid}/task/{pid}/children").read_text().split():
            found[int(child)] = Path(f"/proc/{child}/comm").read_text().strip()
            found |= descendants(child)
    return found


def names(folder):
    return [path.name for path in Path(folder).iterdir()]


def is_running(pid):
    with suppress(FileNotFoundError, ProcessLookupError):
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    return False


@pytest.fixture
def earlier_run(cli, tmp_path):
    """A passing report and a file of the user's in `out`, and a long input."""
    np.save("short.npy", [0.5])
    np.save("long.npy", np.random.default_rng(0).normal(size=3_000_000))
    assert cli("run", "tanh", "short.npy", "--on", "model", "-o", "out")[0] == 0
    Path("out/notes.txt").write_text("mine")
    (tmp_path / "scratch").mkdir()
    return os.environ | {"TMPDIR": str(tmp_path / "scratch")}


@pytest.mark.parametrize(
    ("victim", "number", "status"),
    [("run", signal.SIGINT, 130), ("run", signal.SIGTERM, 143), ("vvp", signal.SIGKILL, 2)],
)
def test_a_stopped_run_leaves_no_result_and_no_process(earlier_run, victim, number, status):
    with subprocess.Popen(COMMAND, env=earlier_run, stderr=subprocess.PIPE, text=True) as run:
        try:
            wait_for(lambda: "vvp" in descendants(run.pid).values())
            children = descendants(run.pid)
            targets = {name: pid for pid, name in children.items()} | {"run": run.pid}
            os.kill(targets[victim], number)
            said = run.communicate(timeout=60)[1]
        finally:
            run.kill()
    assert run.returncode == status and "Traceback" not in said
    assert names("out") == ["notes.txt"]
    assert names("scratch") == []
    wait_for(lambda: not any(map(is_running, children)))


def test_a_full_disk_leaves_no_result(earlier_run):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20, 1 << 20))

    command = [*COMMAND, "--on", "model"]
    done = subprocess.run(command, preexec_fn=limit, capture_output=True, text=True, check=False)
    assert done.returncode == 2
    assert done.stderr.endswith("error: File too large\n")
    assert names("out") == ["notes.txt"]
