"""Remakes tests/data/stand_in, with which the ordinary tests do without PyTorch."""

import gzip
import json
import os
import pathlib
import pickle
import re
import subprocess
import tempfile

from stand_in import BUILD, HERE, PYTHONS, on_the_stand_in, run
from test_advice import CAPACITY, CASES

KEPT = HERE.parent / "data/stand_in"


def keep(dump, name):
    snapshot = pickle.loads(dump.read_bytes())
    blocks = [block for segment in snapshot["segments"] for block in segment["blocks"]]
    for each in snapshot["segments"] + blocks + [event for events in snapshot["device_traces"] for event in events]:
        for frame in each.get("frames", []):
            frame["filename"] = re.sub(r".*/(site-packages|jobs|lib/python3\.\d+)/", "", frame["filename"])
    if facts := snapshot.get("memprof_gpu_process"):
        snapshot["memprof_gpu_process"] = json.dumps(json.loads(facts) | {"host": "node"})
    (KEPT / f"{name}.pickle.gz").write_bytes(gzip.compress(pickle.dumps(snapshot), mtime=0))


def record(folder, command, capacity, **environment):
    line = [BUILD / "bin/memprof-gpu", "run", "-o", folder, *command]
    subprocess.run(line, env=os.environ | on_the_stand_in(capacity) | environment, check=False)


with tempfile.TemporaryDirectory() as scratch:
    folder = pathlib.Path(scratch)
    for version, python in list(PYTHONS.items())[1:]:
        for name, setting in ("default", ""), ("expandable", "expandable_segments:True"):
            run(python, "random_requests.py", folder, 2, capacity=80 << 30, setting=setting)
            keep(folder / f"seed{int(not setting)}.pickle", f"{version}-{name}")
    for cause in [cause for cause, *_ in CASES if cause not in ("hole_kept_whole", "holes_within_pages")] + ["unsplit_pool"]:
        run(python, "failures.py", folder / "dump.pickle", cause, capacity=CAPACITY)
        keep(folder / "dump.pickle", cause)
    for cause in "loss_with_its_graph", "cache_creeps":
        run(python, "leaks.py", folder / cause, cause, capacity=4 << 30)
        keep(folder / cause / "snapshot_0.pickle", cause)
    run(python, "healthy.py", folder, capacity=CAPACITY)
    for job in "varying_lengths", "unfreezing", "serving", "one_generation", "one_forward_pass":
        keep(folder / job / "snapshot_0.pickle", job)
    died = {"model": "encoder", "path": str(folder / "dump.pickle"), "batch": 16, "limit": 1064 << 20}
    command = [python, HERE / "jobs/changes.py"]
    subprocess.run(command, input=json.dumps(died).encode(), env=os.environ | on_the_stand_in(4 << 30), check=True)
    keep(folder / "dump.pickle", "died_in_second_step")
    record(folder / "one", [python, HERE / "jobs/unchanged.py", "leak"], 4 << 30, RANK="3", WORLD_SIZE="4")
    keep(next(folder.glob("one/*/*.pickle")), "recorded_by_run")
    record(folder / "four", [python, "-m", "torch.distributed.run", "--nproc-per-node=4", HERE / "jobs/train.py"], 24 << 30)
    (KEPT / "dumps").mkdir(exist_ok=True)
    for dump in sorted(folder.glob("four/*/*.pickle")):
        keep(dump, "dumps/" + dump.name.split("_")[0])
