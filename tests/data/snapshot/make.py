"""Writes the constructed snapshots in this folder with Python's own pickler. They are not recordings."""

import gzip
import json
import pathlib
import pickle
from typing import Any

Record = dict[str, Any]
START_US = 1_790_000_000_000_000
TORCH = "/venv/lib/python3.12/site-packages/torch"


def frame(name: str, filename: str = "??", line: int = 0) -> Record:
    return {"name": name, "filename": filename, "line": line}


UNWIND = frame("torch::unwind::unwind()", line=2**64 - 1)
LINEAR = frame("forward", f"{TORCH}/nn/modules/linear.py", 125)
MAIN = frame("main", "/job/train.py", 80)
WEIGHTS = [UNWIND, frame("init", "/job/model.py", 5), MAIN]
FORWARD = [UNWIND, LINEAR, frame("attend", "/job/model.py", 12), MAIN]
BACKWARD = [UNWIND, frame("at::_ops::mm::call(at::Tensor const&)"), frame("torch::autograd::generated::MmBackward0::apply()")]


def block(size: int, state: str, frames: list[Record]) -> Record:
    return {"size": size, "requested_size": size - 12, "state": state, "frames": frames}


def segment(device: int, address: int, blocks: list[Record]) -> Record:
    return {"device": device, "address": address, "total_size": sum(b["size"] for b in blocks), "stream": 0,
            "segment_type": "large", "segment_pool_id": (0, device), "is_expandable": False, "blocks": blocks}


def training() -> Record:
    """Device 0 has 1000 bytes of weights from before the history. Device 2 runs out of memory."""
    clock = iter(range(START_US, START_US + 10**6, 10))
    marks: list[Record] = []

    def event(action: str, address: int, size: int, frames: list[Record], stream: int = 0) -> Record:
        place = "device_free" if action == "oom" else "addr"
        return {"action": action, place: address, "size": size, "stream": stream, "time_us": next(clock), "frames": list(frames)}

    def mark(stage: str, name: str) -> None:
        marks.append({"stage": stage, "name": name, "device": 0, "time_us": next(clock)})

    first = [event("segment_map", 1 << 41, 4096, [])]
    for step in range(150):  # More than one of the pickler's batches, and of its frames.
        mark("START", f"ProfilerStep#{step}")
        first.append(event("alloc", 1 << 41, 300, FORWARD))
        mark("START", "backward")
        first.append(event("alloc", 2**63 + 512, 250 if step == 140 else 200, BACKWARD, stream=7))
        mark("END", "backward")
        for address, size in ((2**63 + 512, first[-1]["size"]), (1 << 41, 300)):
            first += [event(action, address, size, []) for action in ("free_requested", "free_completed")]
        first.append(event("snapshot", 0, 1000, []))
        mark("END", f"ProfilerStep#{step}")
    first.append(event("segment_unmap", (1 << 41) + 2048, 2048, []))
    third = [event("alloc", 1 << 42, 500, FORWARD), event("free_requested", 1 << 42, 500, []), event("oom", 64, 9000, FORWARD),
             event("free_completed", 1 << 42, 500, []), event("alloc", 1 << 42, 500, WEIGHTS)]
    segments = [segment(0, 1 << 40, [block(1012, "active_allocated", WEIGHTS), block(3084, "inactive", [])]),
                segment(2, 1 << 42, [block(512, "active_allocated", WEIGHTS)])]
    return {"segments": segments, "device_traces": [first, [], third], "allocator_settings": {"threshold": 0.5, "conf": None},
            "external_annotations": marks}


if __name__ == "__main__":
    folder = pathlib.Path(__file__).parent
    forms = {f"protocol{p}.pickle": pickle.dumps(training(), p) for p in (2, 3, 4, 5)}
    forms["tree.json"] = json.dumps(training()).encode()
    for name, data in forms.items():
        (folder / f"{name}.gz").write_bytes(gzip.compress(data, mtime=0))
