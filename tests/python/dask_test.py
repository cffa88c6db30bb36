"""A real scheduler and two worker processes, all on loopback, give the answer of one process."""

import contextlib
import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

import dask
import memprof_gpu as mp
import pytest
from distributed import Client
from memprof_gpu import cluster

LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


@contextlib.contextmanager
def start_cluster(folder):
    """A client, and the workers' processes by name. They run in `folder`, not in the client's."""
    contact = folder / "scheduler.json"
    processes = {}

    def start(name, *arguments):
        command = [sys.executable, "-m", "dask", *arguments, *LOOPBACK, "--scheduler-file", contact]
        processes[name] = subprocess.Popen(command, cwd=folder)

    try:
        start("scheduler", "scheduler", "--port", "0")
        for name in ("first", "second"):
            start(name, "worker", "--name", name, "--no-nanny", "--nthreads", "1", "--memory-limit", "1GiB")
        with Client(scheduler_file=str(contact), timeout=120, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=120)
            yield client, processes
    finally:
        for process in processes.values():
            process.kill()
            process.wait()


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    with start_cluster(tmp_path_factory.mktemp("cluster")) as (client, _):
        yield client


@pytest.fixture(scope="module")
def job(generate, tmp_path_factory):
    folder = tmp_path_factory.mktemp("generated") / "job"
    generate(folder, "--form", "xplane", "--ranks", 24, "--events", 100_000, "--noise", 5, "--odd-rank", 7)
    (folder / "notes.txt").write_text("no trace")
    return folder


def assert_same(found, expected):
    assert (found.to_json(), str(found), found.notes) == (expected.to_json(), str(expected), expected.notes)


@pytest.mark.parametrize(
    ("shards", "options"),
    [
        (None, {}),
        (1, {"top": 2, "each": True}),
        (40, {"world_size": 24, "capacity": "80GiB"}),
        (3, {"rank": "3,8-15", "by": "shape", "step": 1, "pool": "*"}),
    ],
)
def test_the_answer_is_that_of_one_process(client, job, shards, options):
    assert_same(mp.analyze(job, client=client, shards=shards, **options), mp.analyze(job, **options))


def test_a_relative_path_is_the_clients(client, job, monkeypatch):
    monkeypatch.chdir(job.parent)
    told = []
    found = mp.analyze("job", client=client, shards=5, on_progress=told.append)
    assert_same(found, mp.analyze(job))
    assert [(state.traces_done, state.traces) for state in told] == [(done + 1, 5) for done in range(5)]


def test_a_second_call_sees_the_damage_done_since_the_first(client, dumps, tmp_path):
    job = shutil.copytree(dumps, tmp_path / "job")
    assert len(mp.analyze(job, client=client).pools) == 8
    (job / "rank2.pickle").unlink()
    (job / "rank3.pickle").write_bytes(b"")
    with pytest.warns(mp.IncompleteWarning, match="no trace for rank 2\n.*rank3.pickle: empty"):
        found = mp.analyze(job, client=client)
    with pytest.warns(mp.IncompleteWarning):
        assert_same(found, mp.analyze(job))
    with pytest.raises(mp.InputError):
        mp.analyze(job, client=client, strict=True)


@pytest.mark.parametrize(
    "options",
    [{"pool": "tpu"}, {"pool": ["*", "tpu"]}, {"step": 10**6}, {"module": "f"}, {"rank": 99}, {"rank": "worst"},
     {"shard": (0, 2)}, {"shards": 0}, {"capacity": "lots"}, {"by": "colour"}],
)  # fmt: skip
def test_a_mistake_is_a_usage_error(client, job, options):
    with pytest.raises(mp.UsageError):
        mp.analyze(job, client=client, **{"shards": 2} | options)


def test_workers_read_only_files_that_exist(client, snapshot_of, tmp_path):
    with pytest.raises(mp.UsageError, match="only files"):
        mp.analyze(snapshot_of("f"), client=client)
    for path in (tmp_path, tmp_path / "absent"):
        with pytest.raises(mp.InputError, match=str(path)):
            mp.analyze(path, client=client, shards=2)


def test_an_interruption_leaves_no_task_behind(client, job):
    def interrupt(_):
        raise KeyboardInterrupt

    # The traceback is kept, as a notebook keeps it, so the futures are not merely collected.
    with pytest.raises(KeyboardInterrupt) as _kept:
        mp.analyze(job, client=client, shards=200, on_progress=interrupt)
    for _ in range(600):
        if not (tasks := client.run_on_scheduler(lambda dask_scheduler: len(dask_scheduler.tasks))):
            break
        time.sleep(0.1)
    assert tasks == 0


def test_the_command_without_a_scheduler(job, capsys):
    with socket.socket() as deaf, dask.config.set({"distributed.comm.timeouts.connect": "1s"}):
        deaf.bind(("127.0.0.1", 0))
        assert cluster.main([str(job), "--scheduler", f"tcp://127.0.0.1:{deaf.getsockname()[1]}"]) == 4
    assert "no Dask scheduler answers at tcp://127.0.0.1" in capsys.readouterr().err


def test_the_command(cli, client, job, tmp_path):
    def run(*arguments):
        command = [sys.executable, "-m", "memprof_gpu.cluster", "--scheduler", client.scheduler.address, *arguments]
        return subprocess.run(command, capture_output=True, encoding="utf-8", check=False)

    flags = ["--rank", "0-3", "--rank", "7", "--from", "1ms", "--gpu-only", "--top", "2", "--each"]
    done = run(job, *flags)
    assert (done.returncode, done.stdout) == (0, cli(job, *flags))
    assert done.stderr == "memprof-gpu: passed over 1 file that is not a trace\n"

    done = run(job, "--world-size", "25", "--strict", "--quiet", "-o", tmp_path / "job.json")
    assert (done.returncode, done.stderr) == (3, "memprof-gpu: no trace for rank 24\n")
    assert json.loads((tmp_path / "job.json").read_text()) == json.loads(
        cli(job, "--world-size", 25, "--format", "json")
    )
    assert run(job, "--capacity", "lots").returncode == 2


def test_the_answer_is_as_private_as_the_files_that_the_workers_read(client, dumps, tmp_path):
    trace = tmp_path / "rank0.pickle"
    trace.write_bytes((dumps / trace.name).read_bytes())
    trace.chmod(0o600)
    mp.analyze(trace, client=client, shards=2).save(tmp_path / "job.json")
    assert (tmp_path / "job.json").stat().st_mode & 0o777 == 0o600


def test_a_worker_that_is_killed_midway_changes_nothing(job, tmp_path):
    log = str(tmp_path / "shards.log")

    def rig(dask_worker):
        """The first worker finishes two shards and is killed inside its third. The second waits for that."""
        from memprof_gpu import _dask

        make_call, ask = _dask.Call, _dask.Call.ask
        begun = []

        def record(event):
            with open(log, "a") as out:
                print(dask_worker.name, event, begun[-1], file=out)

        def call(options):
            assert (options["threads"], options["memory_limit"]) == (1, 512 << 20)
            begun.append(options["shard"][0])
            return make_call(options)

        def rigged(*arguments):
            record("began")
            while dask_worker.name == "second" and "killed" not in Path(log).read_text():
                time.sleep(0.01)
            answer = ask(*arguments)
            if dask_worker.name == "first" and len(begun) == 3:
                record("killed")
                os.kill(os.getpid(), signal.SIGKILL)
            record("finished")
            return answer

        make_call.ask, _dask.Call = rigged, call

    with start_cluster(tmp_path) as (client, processes):
        client.run(rig)
        found = mp.analyze(job, client=client, shards=12)
        assert processes["first"].wait() == -signal.SIGKILL

    assert_same(found, mp.analyze(job))
    events = [tuple(line.split()) for line in Path(log).read_text().splitlines()]
    assert [event for name, event, _ in events if name == "first"] == ["began", "finished"] * 2 + ["began", "killed"]
    [lost] = [shard for _, event, shard in events if event == "killed"]
    assert ("second", "finished", lost) in events
