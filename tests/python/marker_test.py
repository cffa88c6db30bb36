"""The pytest marker, with a recorded snapshot in place of PyTorch. tests/frameworks has the real one."""

import os
import subprocess
import sys

TORCH = """
import gzip, pickle, types
snapshot = pickle.load(gzip.open({!r}))
memory = types.SimpleNamespace(_record_memory_history=lambda **_: None, _snapshot=lambda: snapshot)
cuda = types.SimpleNamespace(memory=memory, is_available=lambda: True, OutOfMemoryError=MemoryError)
"""
TESTS = """
import pytest
@pytest.mark.parametrize("", [pytest.param(marks=pytest.mark.max_peak(size), id=size) for size in ("407MiB", "406MiB", "much")])
def test_step(): pass
"""


def test_a_test_over_its_limit_fails_with_what_held_the_memory(data, tmp_path):
    (tmp_path / "torch.py").write_text(TORCH.format(str(data / "training/batch_4.pickle.gz")))
    (tmp_path / "step_test.py").write_text(TESTS)
    command = [sys.executable, "-m", "pytest", "-v", "-p", "memprof_gpu.pytest_plugin", "--strict-markers"]
    said = subprocess.run(command, cwd=tmp_path, env=os.environ | {"TMPDIR": str(tmp_path)}, capture_output=True, text=True, check=False).stdout
    assert "[407MiB] PASSED" in said
    assert "[406MiB] FAILED" in said
    assert "added 406.4 MiB to cuda:0, over its limit of 406.0 MiB" in said
    assert "record.py:44 forward" in said
    assert "'much' is not a size" in said
    [kept] = tmp_path.glob("memprof-gpu-*/*")
    assert f"memprof-gpu report {kept}" in said
