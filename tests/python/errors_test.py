"""Each failure has its type, and nothing that was lost goes unsaid."""

import json
import pickle
import shutil

import memprof_gpu as mp
import pytest


@pytest.mark.parametrize(
    ("query", "options", "message"),
    [
        (mp.analyze, {"by": "colour"}, "'colour' is not one of site.stack"),
        (mp.analyze, {"capacity": "lots"}, "capacity: 'lots' is not a size"),
        (mp.analyze, {"capacity": -1}, "capacity: '-1' is not a size"),
        (mp.analyze, {"pool": "tpu"}, "no pool matches 'tpu'; there are: cuda:0"),
        (mp.analyze, {"rank": 99}, "no trace has such a rank"),
        (mp.analyze, {"rank": []}, "selects nothing"),
        (mp.analyze, {"rank": range(0)}, "selects nothing"),
        (mp.analyze, {"step": "1,3"}, "step: takes one"),
        (mp.analyze, {"threads": 0}, "threads: '0' is not a whole number from 1"),
        (mp.analyze, {"top": -1}, "top: -1"),
        (mp.analyze, {"world_size": 2**64}, "world_size"),
        (mp.analyze, {"shard": (3, 3)}, "there is no shard 3 of 3"),
        (mp.analyze, {"shards": 3}, "needs a client"),
        (mp.analyze, {"memory_limit": 0}, "64MiB or more"),
        (mp.analyze, {"temp_dir": "/tmp\0x"}, "null character"),
        (mp.whatif, {"allocator": "faster:True"}, "faster"),
        (mp.check, {}, "check needs"),
        (mp.check, {"max_peak": 1, "max_increase": "1%"}, "needs a baseline"),
        (mp.live, {"at": "noon"}, "'noon' is not a time"),
        (mp.timeline, {"samples": 0}, "samples"),
    ],
)
def test_a_request_that_makes_no_sense(dumps, query, options, message):
    with pytest.raises(mp.UsageError, match=message):
        query(dumps, **options)


@pytest.mark.parametrize(
    "options", [{"ranks": 3}, {"capacity": 1.5}, {"capacity": True}, {"top": "3"}, {"client": "tcp://"}]
)
def test_a_wrong_type_or_keyword(dumps, options):
    with pytest.raises(TypeError, match=next(iter(options))):
        mp.analyze(dumps, **options)


@pytest.mark.parametrize("query", [mp.analyze, mp.oom, mp.ranks, mp.report, mp.events, mp.merge])
def test_nothing_to_read(query, tmp_path):
    with pytest.raises(mp.InputError, match="absent.pickle: cannot be opened"):
        query(tmp_path / "absent.pickle")
    with pytest.raises(mp.InputError, match="found among 0 files"):
        query(tmp_path)
    with pytest.raises(mp.UsageError, match="no path"):
        query([])


def test_either_side_of_a_comparison_must_be_readable(dumps, tmp_path):
    with pytest.raises(mp.InputError, match="absent"):
        mp.diff(tmp_path / "absent", dumps)
    with pytest.raises(mp.InputError, match="absent"):
        mp.check(dumps, baseline=tmp_path / "absent")


@pytest.mark.parametrize("query", [mp.analyze, mp.blocks])
@pytest.mark.parametrize(
    ("kept_bytes", "message"), [(0, "rank3.pickle: empty"), (200_000, "rank3.pickle: memory events were lost"), (None, "no trace for rank 3")]
)  # fmt: skip
def test_a_gap_is_a_warning_and_under_strict_an_error(dumps, tmp_path, query, kept_bytes, message):
    job = shutil.copytree(dumps, tmp_path / "job")
    damaged = job / "rank3.pickle"
    damaged.unlink() if kept_bytes is None else damaged.write_bytes(damaged.read_bytes()[:kept_bytes])
    with pytest.warns(mp.IncompleteWarning, match=message) as caught:
        assert "rank5" in str(list(query(job)) if query is mp.blocks else query(job).traces)
    assert caught[0].filename == __file__
    with pytest.raises(mp.InputError, match=message):
        query(job, strict=True)


def test_cuda_never_falls_back(cli, dumps):
    if json.loads(cli("devices", "--format", "json"))["gpus"]:
        assert mp.analyze(dumps, backend="cuda", verify=True).backend == "cuda"
        return
    for options in ({"backend": "cuda"}, {"verify": True}):
        with pytest.raises(mp.BackendError):
            mp.analyze(dumps, **options)


def test_saving(dumps, tmp_path):
    trace = shutil.copy(dumps / "rank0.pickle", tmp_path)
    found = mp.analyze(trace)
    with pytest.raises(mp.OutputError, match="cannot be written"):
        found.save(tmp_path / "absent/job.json")
    with pytest.raises(mp.UsageError, match="overwrite the input"):
        found.save(trace)


def test_an_error_can_cross_to_another_process():
    copy = pickle.loads(pickle.dumps(mp.UsageError("why")))
    assert (type(copy), str(copy)) == (mp.UsageError, "why")
    assert isinstance(copy, mp.Error)
    assert isinstance(copy, ValueError)
