"""PyTorch's recorders, each as a `with` block that saves its file and the truth beside it."""

import gzip
import json
import pickle
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from typing import Any

import torch
from torch_device import Spare, counters
from truth import NotAsPlanned, Truth


@contextmanager
def snapshot(truth: Truth, stacks: str = "python") -> Iterator[dict[str, Any]]:
    """Yields a dictionary, which holds the snapshot once the block has ended."""
    dump: dict[str, Any] = {}
    torch.cuda.memory._record_memory_history(stacks=stacks)
    try:
        yield dump
    finally:
        dump.update(torch.cuda.memory._snapshot())
        with gzip.open("snapshot.pickle.gz", "wb") as file:
            pickle.dump(dump, file)
        truth.state(at_end=counters(), allocator_settings=dump["allocator_settings"])
    stats = torch.cuda.memory_stats()
    truth.require(
        len(events(dump, "alloc")) == stats["allocation.all.allocated"] > 0, "the snapshot has every allocation"
    )
    truth.require(
        len(events(dump, "oom")) == len(truth.facts.get("failures", [])), "the snapshot has just the planned failures"
    )


def events(dump: dict[str, Any], action: str) -> list[dict[str, Any]]:
    return [event for event in dump["device_traces"][0] if event["action"] == action]


@contextmanager
def profile(truth: Truth, steps: int) -> Iterator[torch.profiler.profile]:
    """The caller calls `step()` between its steps."""
    name = "profile.pt.trace.json.gz"
    schedule = torch.profiler.schedule(wait=0, warmup=0, active=steps, repeat=1)
    profiler = torch.profiler.profile(schedule=schedule, profile_memory=True, with_stack=True, record_shapes=True)
    with profiler:
        yield profiler
    profiler.export_chrome_trace(name)

    with gzip.open(name) as file:
        trace = json.load(file)["traceEvents"]
    memory = [event["args"] for event in trace if event.get("name") == "[memory]"]
    peak = max((event["Total Allocated"] for event in memory if event["Device Type"] == 1), default=None)
    truth.require(peak == torch.cuda.max_memory_allocated(), "the trace's memory events reach the device's peak")
    failures = sum(event.get("name") == "[OutOfMemory]" for event in trace)
    truth.require(failures == len(truth.facts.get("failures", [])), "the trace has just the planned failures")
    truth.state(kernels_in_trace=sum(event.get("cat") == "kernel" for event in trace))


@contextmanager
def failure(truth: Truth, request: int, verdict: str | None, fatal: bool = True) -> Iterator[Spare]:
    """The block must run out of memory. What it yields is measured then, while the error's frames are alive.

    `verdict` is the cause that was planted, if it has a name. `fatal` says that the job does not go on.
    """
    spare = Spare()
    try:
        yield spare
    except torch.OutOfMemoryError as error:
        spare.measure()
        truth.add_failure(error, verdict=verdict, fatal=fatal, requested_bytes=request, **asdict(spare), **counters())
    else:
        raise NotAsPlanned(f"a request of {request} bytes did not fail")
