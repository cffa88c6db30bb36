"""The marker `max_peak`, which fails a test whose PyTorch tensors take too much memory, and says what held it."""

import contextlib
import functools
import gc
import pickle
import shlex
import shutil
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import pytest

from . import _native
from ._queries import analyze, oom

MOST_EVENTS = 2_000_000


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "max_peak(size): fail if the test adds more than this to the memory of a device")


def pytest_collection_modifyitems(items: list[pytest.Item]) -> None:
    for item in items:
        if marker := item.get_closest_marker("max_peak"):
            item.runtest = functools.partial(_run_within_limit, item, item.runtest, marker)


def _limit_of(marker: pytest.Mark) -> int:
    if len(marker.args) != 1 or marker.kwargs:
        pytest.fail('max_peak takes one size, as in max_peak("2GiB")', pytrace=False)
    return _native.parse_size(str(marker.args[0]))


@contextlib.contextmanager
def _recording_gpus(torch: Any, path: Path) -> Iterator[None]:
    memory = torch.cuda.memory
    memory._record_memory_history(enabled=None)  # Forgets what an earlier recording left.
    memory._record_memory_history(stacks="python", max_entries=MOST_EVENTS)
    try:
        yield
    finally:
        snapshot = memory._snapshot()
        memory._record_memory_history(enabled=None)
        path.write_bytes(pickle.dumps(snapshot, protocol=4))
    if any(len(events) >= MOST_EVENTS for events in snapshot["device_traces"]):
        pytest.fail(f"max_peak cannot tell the peak of a test of over {MOST_EVENTS:,} memory events", pytrace=False)


@contextlib.contextmanager
def _recording_the_cpu(torch: Any, path: Path) -> Iterator[None]:
    profilers = torch.profiler
    profiler = profilers.profile(activities=[profilers.ProfilerActivity.CPU], profile_memory=True, with_stack=True)
    try:
        with profiler:
            yield
    finally:
        profiler.export_chrome_trace(str(path))


def _excess(path: Path, limit: int) -> str:
    """Empty if the test kept its limit."""
    pools = analyze(path).pools
    if not any(pool.allocs for pool in pools):
        return "max_peak saw no tensor being allocated, so it checked nothing."
    pool = max(pools, key=lambda each: each.peak_bytes - each.start_bytes)
    added = pool.peak_bytes - pool.start_bytes
    if added <= limit:
        return ""
    sizes = _native.format_bytes(added), _native.format_bytes(limit)
    return f"The test added {sizes[0]} to {pool.name}, over its limit of {sizes[1]}.\n\n{analyze(path, pool=pool.name, top=8)}"


def _run_within_limit(item: pytest.Item, run: Callable[[], None], marker: pytest.Mark) -> None:
    import torch

    limit = _limit_of(marker)
    gc.collect()  # Garbage that went during the test would hide as much of its own memory.
    has_gpu = torch.cuda.is_available()
    folder = Path(tempfile.mkdtemp(prefix="memprof-gpu-"))
    path = folder / ("test.pickle" if has_gpu else "test.pt.trace.json")
    kept = f"\n\nTo explore the recording:\n  memprof-gpu report {shlex.quote(str(path))} -o report.html"
    with contextlib.ExitStack() as unless_it_failed:
        unless_it_failed.callback(shutil.rmtree, folder)
        try:
            with (_recording_gpus if has_gpu else _recording_the_cpu)(torch, path):
                run()
        except torch.cuda.OutOfMemoryError:
            unless_it_failed.pop_all()
            item.add_report_section("call", "memprof-gpu", f"{oom(path)}{kept}")
            raise
        if excess := _excess(path, limit):
            unless_it_failed.pop_all()
            pytest.fail(excess + kept, pytrace=False)
