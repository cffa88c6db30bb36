"""Runs a job under real PyTorch on the stand-in. MEMPROF_TORCH_PYTHONS lists a Python for each version."""

import os
import pathlib
import subprocess

HERE = pathlib.Path(__file__).resolve().parent
BUILD = HERE.parents[1] / "build"
PYTHONS = {pathlib.Path(each).parents[1].name: each for each in os.environ["MEMPROF_TORCH_PYTHONS"].split(":")}


def run(python, script, *arguments, capacity, setting=""):
    """Returns whether the job got to its end."""
    environment = {
        **os.environ,
        "LD_PRELOAD": str(BUILD / "stand-in/libcuda.so.1"),
        "LD_LIBRARY_PATH": str(BUILD / "stand-in"),
        "STAND_IN_CAPACITY": str(capacity),
        "PYTORCH_CUDA_ALLOC_CONF": setting,
        "PYTHONDONTWRITEBYTECODE": "",  # Importing PyTorch takes five times as long without.
        "PYTHONPYCACHEPREFIX": str(BUILD / "stand-in/bytecode"),
    }
    done = subprocess.run([python, HERE / "jobs" / script, *map(str, arguments)], env=environment, check=False)
    assert done.returncode in (0, 3)
    return done.returncode == 0
