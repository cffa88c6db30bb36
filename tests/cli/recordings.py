"""Small recordings whose peaks are known by construction, and a test case that runs the program on them."""

import json
import pickle
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

PROGRAM = Path(sys.argv[1]).resolve()
DATA = (Path(__file__).parent / "../data").resolve()
MIB, GIB = 1 << 20, 1 << 30


class Device:
    """Keeps 1 GiB of weights. Each block has a segment of its own."""

    def __init__(self, *spikes, root="/srv/run"):
        self.events, self.live, self.root = [], {}, root
        self.allocate(GIB)
        self.spike(*spikes)

    def log(self, action, size, **more):
        frames = [{"filename": f"{self.root}/train.py", "line": 7, "name": "step"}]
        time_us = 1_790_000_000_000_000 + 10 * len(self.events)
        self.events.append({"action": action, "size": size, "stream": 0, "time_us": time_us, "frames": frames, **more})

    def allocate(self, size):
        address = (len(self.events) + 1) << 37
        self.live[address] = size
        self.log("segment_alloc", size, addr=address)
        self.log("alloc", size, addr=address)
        return address

    def spike(self, *gibibytes):
        for size in gibibytes:
            address = self.allocate(size * GIB)
            for action in ("free_requested", "free_completed", "segment_free"):
                self.log(action, size * GIB, addr=address)
            del self.live[address]
        return self

    def fail(self):
        self.log("oom", 70 * GIB, device_free=38 * GIB)
        return self


def snapshot(*devices, ring=0, without=(), **more):
    """`ring` keeps only the last events, and `without` drops some actions."""
    segments = [
        {"device": index, "address": address, "total_size": size, "stream": 0, "segment_type": "large",
         "blocks": [{"address": address, "size": size, "requested_size": size, "state": "active_allocated"}]}
        for index, device in enumerate(devices) if device for address, size in device.live.items()
    ]  # fmt: skip
    traces = [[e for e in device.events[-ring:] if e["action"] not in without] if device else [] for device in devices]
    return pickle.dumps({"segments": segments, "device_traces": traces, **more})


def memory_event(time, address, size, total, on_gpu=True):
    """Sizes are in GiB."""
    args = {"Addr": address * GIB, "Bytes": size * GIB, "Total Allocated": total * GIB, "Total Reserved": 0}
    device = {"Device Type": int(on_gpu), "Device Id": 0 if on_gpu else -1}
    return {"ph": "i", "name": "[memory]", "pid": 1, "tid": 1, "ts": time, "args": args | device}


def span(time, name, category="cpu_op"):
    return {"ph": "X", "cat": category, "name": name, "pid": 1, "tid": 1, "ts": time - 1, "dur": 2}


def kineto(*events):
    return json.dumps({"schemaVersion": 1, "traceEvents": events}).encode()


def gpu_trace(*events):
    """Each event is an address, a signed size and the allocator's counter."""
    return kineto(*(memory_event(10 * i, *event) for i, event in enumerate(events)))


class Case(unittest.TestCase):
    def setUp(self):
        self.work = Path(tempfile.mkdtemp()).resolve()
        self.addCleanup(shutil.rmtree, self.work)

    def write(self, name, contents):
        path = self.work / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(contents)
        return name

    def read(self, name):
        return (self.work / name).read_bytes()

    def job(self, name="job", last=9):
        """Four ranks that peak at 10 GiB, but for the last."""
        for rank in range(4):
            self.write(f"{name}/rank{rank}.pickle", snapshot(Device(last if rank == 3 else 9)))
        return name

    def expect(self, code, pattern, *arguments, **options):
        """Runs the program, and returns its standard output."""
        options = {"stdout": subprocess.PIPE, "stdin": subprocess.DEVNULL, "umask": 0o022} | options
        done = subprocess.run([PROGRAM, *map(str, arguments)], cwd=self.work, stderr=subprocess.PIPE, check=False, **options)
        said = ((done.stdout or b"") + done.stderr).decode(errors="replace")
        self.assertEqual(done.returncode, code, f"{arguments}: {said}")
        if pattern:
            self.assertRegex(said, pattern)
        return done.stdout

    def succeed(self, *arguments, **options):
        return self.expect(0, "", *arguments, **options)

    def answer(self, *arguments, code=0):
        return json.loads(self.expect(code, "", *arguments, "--format", "json"))


def main():
    unittest.main(argv=[sys.argv[0], *sys.argv[2:]])
