"""The package as users get it. Its dependencies are borrowed from this environment."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
SOURCES = ["src", "golden", "hw", "flow", "sim", "boards"]


def call(*command, **settings):
    done = subprocess.run(command, capture_output=True, text=True, check=False, **settings)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def installed(requirement, target):
    options = ["--no-deps", "--no-build-isolation", "--no-index", "--no-compile", "--no-cache-dir"]
    call(sys.executable, "-m", "pip", "install", *options, "--target", target, requirement)
    return contents(target / "eigenlattice")


def contents(package):
    return {
        Path(folder, name).relative_to(package): Path(folder, name).read_bytes()
        for folder, _, names in os.walk(package, followlinks=True)
        for name in names
    }


def test_a_wheel_and_a_git_url_install_all_files_and_run_the_main_job(tmp_path, recording):
    project, site = tmp_path / "project", tmp_path / "site"
    for name in SOURCES:
        caches = shutil.ignore_patterns("__pycache__")
        shutil.copytree(ROOT / name, project / name, symlinks=True, ignore=caches)
    for name in ("pyproject.toml", "README.md", "LICENSE", ".gitignore"):
        shutil.copy(ROOT / name, project)
    for git in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "All"]):
        call("git", "-c", "user.name=test", "-c", "user.email=", *git, cwd=project)
    expected = contents(project / "src/eigenlattice")

    # With no option, build makes the sdist and then the wheel from that.
    call(sys.executable, "-m", "build", "--no-isolation", "--outdir", tmp_path / "dist", project)
    assert installed(next(tmp_path.glob("dist/*.whl")), site) == expected
    assert installed(f"git+{project.as_uri()}", tmp_path / "from git") == expected

    outside = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": str(site)}}
    where = call(sys.executable, "-c", "import eigenlattice as e; print(e.__file__)", **outside)
    assert where.startswith(str(site))
    job = ["run", "eigenfilter", recording[0], "--components", "2", "--epochs", "2", "-o", "out"]
    call(sys.executable, site / "bin/eigenlattice", *job, **outside)
    report = json.loads((tmp_path / "out/report.json").read_text())
    assert (report["backend"], report["mismatches"], len(report["components"])) == ("icarus", 0, 2)
