"""Traces that are still in memory."""

import gzip
import os
import pickle
import subprocess
import sys

import memprof_gpu as mp
import pytest


@pytest.mark.parametrize("query", [mp.analyze, mp.oom, mp.growth, mp.whatif])
def test_a_snapshot_gives_the_answer_of_its_file(dumps, query):
    path = dumps / "rank5.pickle"
    assert query(mp.InMemory(str(path), pickle.loads(path.read_bytes()))) == query(path)


def test_a_large_job_gives_the_report_of_its_files(generate, tmp_path):
    """Such a report reads its notable traces a second time, in more detail."""
    generate(tmp_path, "--form", "snapshot", "--ranks", 80, "--events", 400_000, "--odd-rank", 7)
    paths = sorted(tmp_path.iterdir())
    expected = mp.report(paths).html
    held = [mp.InMemory(str(path), path.read_bytes()) for path in paths]
    for path in paths:
        path.unlink()
    is_same = mp.report(held).html == expected  # pytest would take minutes over the difference.
    assert is_same


def test_a_bare_snapshot_is_diagnosed(dumps):
    found = mp.oom(pickle.loads((dumps / "rank5.pickle").read_bytes()))
    assert [(trace.path, trace.rank) for trace in found.traces] == [("<snapshot>", None)]
    assert str(found).count("The device was full") == 1


def test_a_list_of_segments_is_one_snapshot(dumps):
    segments = pickle.loads((dumps / "rank0.pickle").read_bytes())["segments"]
    [pool] = mp.analyze(segments).pools
    assert pool.end_bytes == 72 * (256 << 20)


def test_the_bytes_of_any_format_are_read(data):
    path = data / "xplane/mlp_steps.xplane.pb"
    expected = mp.analyze(path).pools
    for contents in (path.read_bytes(), memoryview(gzip.compress(path.read_bytes()))):
        assert mp.analyze(contents).pools == expected


def test_many_keep_their_order_and_mix_with_files(snapshot_of, dumps):
    found = mp.analyze([*(snapshot_of("f", size=size) for size in range(1, 13)), dumps / "rank0.pickle"])
    assert [pool.peak_bytes for pool in found.pools] == [30 << 30, *range(1, 13)]


def test_a_name_gives_the_rank(snapshot_of):
    job = [mp.InMemory(f"rank{rank}", snapshot_of("f", size=(4 if rank == 2 else 1) << 30)) for rank in range(6)]
    assert [odd.rank for odd in mp.ranks(job).outliers] == [2]


def test_a_name_is_never_looked_up_on_disk(snapshot_of, dumps):
    assert [pool.peak_bytes for pool in mp.analyze(mp.InMemory(str(dumps), snapshot_of("f"))).pools] == [512]


def test_what_is_no_snapshot_is_refused(snapshot_of):
    with pytest.raises(mp.UsageError, match="no PyTorch snapshot"):
        mp.analyze({"allocated_bytes.all.peak": 5})
    with pytest.raises(mp.UsageError, match="two sources"):
        mp.analyze([mp.InMemory("a", snapshot_of("f")), mp.InMemory("a", snapshot_of("g"))])
    with pytest.raises(mp.InputError, match="<bytes>: empty"):
        mp.analyze(b"")
    with pytest.raises(TypeError, match="not int"):
        mp.analyze(3)


def test_it_works_in_an_exit_handler_and_needs_no_other_package(snapshot_of):
    script = f"""
import atexit, memprof_gpu
atexit.register(lambda: print(memprof_gpu.analyze({snapshot_of("f")}).pools[0].peak_bytes))
"""
    without_packages = [sys.executable, "-S", "-c", script]
    done = subprocess.run(without_packages, capture_output=True, text=True, check=True)
    assert (done.stdout, done.stderr) == ("512\n", "")


def test_a_name_that_is_not_utf8_is_read(snapshot_of, tmp_path):
    path = tmp_path / os.fsdecode(b"caf\xe9.pickle")
    path.write_bytes(pickle.dumps(snapshot_of("f")))
    assert mp.analyze(path).traces[0].path.endswith("caf\ufffd.pickle")
    assert mp.events(path)[0]["path"].endswith("caf\ufffd.pickle")
