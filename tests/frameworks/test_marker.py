"""The pytest marker around real PyTorch, on the stand-in and on the CPU."""

import os
import subprocess
from xml.etree import ElementTree

import pytest
from stand_in import BUILD, HERE, NEWEST, WITH_BYTECODE, on_the_stand_in


@pytest.mark.parametrize("pool", ["cuda:0", "cpu"])
def test_it_fails_what_takes_too_much_and_says_why(pool, tmp_path):
    device = on_the_stand_in(4 << 30) if pool != "cpu" else {"CUDA_VISIBLE_DEVICES": "", **WITH_BYTECODE}
    environment = os.environ | device | {"PYTHONPATH": str(BUILD / "python"), "TMPDIR": str(tmp_path)}
    command = [NEWEST, "-m", "pytest", "--noconftest", "-p", "no:cacheprovider", "-p", "memprof_gpu.pytest_plugin", "--strict-markers"]
    done = subprocess.run([*command, HERE / "jobs/marked.py", "--junitxml", tmp_path / "out.xml"], env=environment, capture_output=True, text=True, check=False)

    failures = {case.get("name"): each.text for case in ElementTree.parse(tmp_path / "out.xml").iter("testcase") for each in case.iter("failure")}
    assert failures.keys() - {"test_runs_out"} == {"test_over", "test_nothing", "test_fails_by_itself"}, done.stdout
    assert f"added 80.00 MiB to {pool}, over its limit of 64.00 MiB" in failures["test_over"]
    assert "marked.py:" in failures["test_over"]
    assert "checked nothing" in failures["test_nothing"]
    assert "is None" in failures["test_fails_by_itself"]
    assert pool == "cpu" or "A request for 4.88 GiB failed on cuda:0" in done.stdout
    assert len(list(tmp_path.glob("memprof-gpu-*/test.*"))) == len(failures) - 1
