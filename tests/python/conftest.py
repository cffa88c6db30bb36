"""ctest sets PYTHONPATH to the built package, and MEMPROF_BIN to the folder of the programs."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


def run_program(name, *arguments, check=True):
    command = [Path(os.environ["MEMPROF_BIN"]) / name, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, encoding="utf-8", check=check)


@pytest.fixture(scope="session")
def root():
    return ROOT


@pytest.fixture(scope="session")
def data():
    return ROOT / "tests/data"


@pytest.fixture(scope="session")
def cli():
    """What the command line prints, whatever its exit code."""
    return lambda *arguments: run_program("memprof-gpu", *arguments, check=False).stdout


@pytest.fixture(scope="session")
def generate():
    return lambda *arguments: run_program("memprof-generate", *arguments)


@pytest.fixture(scope="session")
def dumps(tmp_path_factory):
    """A made-up job: rank 5 of 8 leaks 256 MiB a step, and runs out of memory."""
    folder = tmp_path_factory.mktemp("died") / "dumps"
    subprocess.run([sys.executable, ROOT / "tools/generate/died_job.py", folder], check=True, capture_output=True)
    return folder


@pytest.fixture
def snapshot_of():
    """A snapshot in which each function allocates one block."""

    def make(*functions, size=512):
        events = [
            {"action": "alloc", "addr": 4096 * (i + 1), "size": size, "stream": 0, "time_us": 1000 + i,
             "frames": [{"filename": "train.py", "line": 7, "name": function}]}
            for i, function in enumerate(functions)
        ]  # fmt: skip
        return {"segments": [], "device_traces": [events]}

    return make
