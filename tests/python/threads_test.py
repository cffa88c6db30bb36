"""A query lets other threads run, and Ctrl-C ends it in the middle of a file."""

import gzip
import multiprocessing
import os
import pickle
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import memprof_gpu as mp
import pytest

MIB = 1 << 20
KINETO_EVENT = b"""{"ph":"i","cat":"cpu_instant_event","name":"[memory]","pid":1,"tid":1,"ts":1,
"args":{"Device Type":1,"Device Id":0,"Addr":4096,"Bytes":512}},"""


def endless(form, data):
    """The start of a trace, and a part that can follow it any number of times."""
    if form == "kineto":
        return b'{"schemaVersion":1,"deviceProperties":[],"traceEvents":[', KINETO_EVENT
    if form == "snapshot":
        event = pickle.dumps({"action": "alloc", "addr": 4096, "size": 512, "frames": []}, protocol=2)[2:-1]
        return b"\x80\x02}X\x0d\0\0\0device_traces]]", event + b"a"
    whole = (data / "xplane/threads.xplane.pb").read_bytes()
    return b"", gzip.compress(whole, compresslevel=0)


@pytest.mark.parametrize("form", ["kineto", "snapshot", "xplane"])
def test_ctrl_c_ends_the_reading_of_one_file(data, dumps, tmp_path, form):
    """The file is a pipe that a Python thread fills, so nothing moves unless the GIL is free."""
    pipe = tmp_path / "trace"
    os.mkfifo(pipe)
    start, part = endless(form, data)
    piece = part * (MIB // len(part))

    def feed():
        with open(pipe, "wb", buffering=0) as out:
            out.write(start)
            for count in range(1024):
                if count == 16:
                    os.kill(os.getpid(), signal.SIGINT)
                out.write(piece)

    # A test runner that was started in the background ignores the signal.
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    with ThreadPoolExecutor() as threads:
        feeding = threads.submit(feed)
        with pytest.raises(KeyboardInterrupt):
            mp.analyze(pipe)
        assert isinstance(feeding.exception(), BrokenPipeError)
    signal.signal(signal.SIGINT, previous)
    assert len(mp.analyze(dumps).pools) == 8


def test_progress_comes_in_the_calling_thread(dumps):
    told = []
    mp.analyze(dumps, on_progress=lambda state: told.append((threading.current_thread(), state)))
    size = sum(path.stat().st_size for path in dumps.iterdir())
    assert told[-1] == (threading.current_thread(), mp.Progress(size, size, 8, 8))


def test_queries_run_side_by_side(dumps):
    with ThreadPoolExecutor(4) as threads:
        found = list(threads.map(lambda rank: mp.analyze(dumps, rank=rank, threads=rank % 3 or None), range(8)))
    assert [each.pools[0] for each in found] == mp.analyze(dumps).pools


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_can_query(dumps):
    expected = mp.analyze(dumps)
    with multiprocessing.get_context("fork").Pool(1) as children:
        assert children.apply_async(mp.analyze, [dumps]).get(timeout=120) == expected
