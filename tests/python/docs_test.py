"""Runs the Python examples of the README and the docs that use the package.

A page's examples share their variables. What needs a GPU or a batch system gets a stand-in.
"""

import pickle
import re
import shutil
import sys
import types
from pathlib import Path

import distributed
import pytest

ROOT = Path(__file__).parents[2]
PAGES = [
    page for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))] if "import memprof_gpu" in page.read_text()
]
# An example, and the lines that the page shows it to print.
EXAMPLE = re.compile(r"^```python\n(.*?)^```\n(?:```text\n(.*?)^```$)?", re.MULTILINE | re.DOTALL)


class OutOfMemoryError(RuntimeError):
    pass


def fake_torch(snapshot):
    memory = types.SimpleNamespace(_record_memory_history=lambda max_entries: None, _snapshot=lambda: snapshot)
    return types.SimpleNamespace(cuda=types.SimpleNamespace(memory=memory, OutOfMemoryError=OutOfMemoryError))


def train():
    raise OutOfMemoryError


def loopback_cluster(**_):
    return distributed.LocalCluster(
        n_workers=1, processes=False, protocol="tcp", host="127.0.0.1", dashboard_address="127.0.0.1:0",
        scheduler_kwargs={"dashboard": False},
    )  # fmt: skip


def fake_slurm_cluster(**_):
    cluster = loopback_cluster()
    scale = cluster.scale
    cluster.scale = lambda n=1, jobs=None: scale(n)
    return cluster


def test_the_pages_are_found():
    assert {"README.md", "python.md"} <= {page.name for page in PAGES}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_examples_run(page, dumps, tmp_path, monkeypatch, capsys):
    shutil.copytree(dumps, tmp_path / "dumps")
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setitem(sys.modules, "dask_jobqueue", types.SimpleNamespace(SLURMCluster=fake_slurm_cluster))
    monkeypatch.setitem(sys.modules, "dask_cuda", types.SimpleNamespace(LocalCUDACluster=loopback_cluster))
    variables = {"torch": fake_torch(pickle.loads((dumps / "rank5.pickle").read_bytes())), "train": train}

    examples = EXAMPLE.findall(page.read_text())
    assert examples
    for code, shown in examples:
        if "train()" in code:
            with pytest.raises(OutOfMemoryError):
                exec(code, variables)  # noqa: S102
        else:
            exec(code, variables)  # noqa: S102
        printed = capsys.readouterr().out.splitlines()
        assert [line for line in shown.splitlines() if line not in printed] == []
