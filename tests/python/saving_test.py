"""`save` has the safeguards of the command's `-o`."""

import pickle
import shutil
import stat

import memprof_gpu as mp
import pytest
from memprof_gpu import cluster


@pytest.fixture
def job(dumps, tmp_path):
    return shutil.copytree(dumps, tmp_path / "job")


@pytest.mark.parametrize("query", [mp.analyze, mp.oom, mp.report])
def test_a_recording_or_a_read_only_file_stays(job, query):
    found, other = query(job / "rank1.pickle"), (job / "rank0.pickle").rename(job / "other")
    before = other.read_bytes()
    with pytest.raises(mp.UsageError, match="overwrite the recording"):
        found.save(other)
    assert other.read_bytes() == before
    (job / "kept").touch(0o444)
    with pytest.raises(mp.OutputError, match="read-only"):
        found.save(job / "kept")


def test_a_saved_result_that_was_read_stays(job, monkeypatch):
    monkeypatch.chdir(job)
    mp.analyze(job).save("main.json")
    found = mp.ranks("main.json")
    monkeypatch.chdir("/")
    with pytest.raises(mp.UsageError, match="overwrite the input"):
        found.save(job / "main.json")


def test_a_name_of_another_form_is_refused(job):
    for found, name in ((mp.analyze(job), "x.html"), (mp.analyze(job), "x.csv"), (mp.report(job), "x.png")):
        with pytest.raises(mp.UsageError, match=name):
            found.save(job / name)


def test_what_comes_of_a_private_file_stays_private(job, tmp_path):
    (job / "rank2.pickle").chmod(0o600)
    found = pickle.loads(pickle.dumps(mp.analyze(job)))
    shutil.rmtree(job)
    for index, each in enumerate([found, mp.ranks(found), mp.report(mp.InMemory("run", found))]):
        each.save(tmp_path / str(index))
        assert stat.S_IMODE((tmp_path / str(index)).stat().st_mode) == 0o600


def test_an_open_stream_is_written_to(job, tmp_path):
    (tmp_path / "log").write_text("earlier\n")
    with (tmp_path / "log").open("a") as log:
        mp.analyze(job).save(f"/dev/fd/{log.fileno()}")
    assert (tmp_path / "log").read_text().startswith("earlier\n{")


def test_a_keyword_that_does_not_apply_is_refused(job):
    with pytest.raises(mp.UsageError, match="only to TensorFlow graphs"):
        mp.check(job, max_peak="80GiB", batch_size=8)
    with pytest.raises(mp.UsageError, match="give a unit"):
        mp.oom(job, capacity=80)


def test_the_cluster_command_refuses_before_it_connects(job, capsys):
    for output, cause in ((job / "rank0.pickle", "overwrite the recording"), (job / "x.csv", "would hold text")):
        assert cluster.main([str(job / "rank1.pickle"), "--scheduler", "nowhere://", "-o", str(output)]) == 2
        assert cause in capsys.readouterr().err
