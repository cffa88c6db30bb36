#!/usr/bin/env python3
"""The exports as Python's own parsers see them. Usage: exports_test.py PROGRAM GENERATOR SANITIZED"""

import gzip
import json
import os
import pathlib
import pickle
import pty
import re
import subprocess
import sys
import tempfile
import unittest
from typing import Any
from xml.etree import ElementTree

PROGRAM, GENERATOR, SANITIZED = sys.argv[1:4]
DATA = pathlib.Path(__file__).parent.parent / "data"
STEPS = DATA / "xplane/mlp_steps.xplane.pb"


def run(*arguments: object, code: int = 0, **options: Any) -> subprocess.CompletedProcess[bytes]:
    done = subprocess.run([PROGRAM, *map(str, arguments)], capture_output=True, check=False, **options)
    assert done.returncode == code, (arguments, done.returncode, done.stderr)
    return done


def texts_of(svg: bytes) -> list[str]:
    return [node.text or "" for node in ElementTree.fromstring(svg).iter("{http://www.w3.org/2000/svg}text")]


class Exports(unittest.TestCase):
    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.work = pathlib.Path(folder.name)

    def rewind(self, snapshot: dict[str, Any], device: int) -> None:
        """PyTorch's viewer undoes the events from the final segments on, and needs all of this."""
        blocks, ranges = {}, []
        for segment in (each for each in snapshot["segments"] if each["device"] == device):
            address = segment["address"]
            ranges.append((address, address + segment["total_size"]))
            for block in segment["blocks"]:
                self.assertEqual(block["address"], address)
                if block["state"] != "inactive":
                    blocks[address] = block["requested_size"]
                address += block["size"]
            self.assertEqual(address, ranges[-1][1])
        for event in reversed(snapshot["device_traces"][device]):
            action, address, size = event["action"], event.get("addr"), event["size"]
            if action == "free_completed":
                self.assertNotIn(address, blocks)
                blocks[address] = size
            elif action == "alloc":
                self.assertEqual(blocks.pop(address), size)
                self.assertFalse([other for other in blocks if address < other < address + size], "an overlap")
                self.assertLess(address + size, 2**53)
                self.assertTrue(any(low <= address < high for low, high in ranges))
            elif action == "free_requested":
                self.assertIn(address, blocks)
            elif action == "segment_free":
                ranges.append((address, address + size))
            elif action == "segment_unmap":
                ranges.append((next((low for low, high in ranges if high == address), address), address + size))
            elif action == "segment_alloc":
                ranges.remove((address, address + size))
        self.assertEqual(blocks, {})

    def test_a_snapshot_of_any_format_is_whole(self) -> None:
        for path in sorted(DATA.glob("pack/*.mempack.gz")):
            module = ["--module", "*"] if path.name.startswith("hlo") else []
            answer = json.loads(run("timeline", path, "--all", "--format", "json", *module).stdout)
            times = [point["time_ns"] for point in answer["pools"][0]["samples"]]
            for window in ([], ["--from", times[len(times) // 3], "--until", times[len(times) // 2]]):
                with self.subTest(path=path.name, window=window):
                    data = run("export", path, "--to", "snapshot", *module, *window).stdout
                    self.assertEqual(data[:2], b"\x80\x04")
                    snapshot = pickle.loads(data)
                    self.assertTrue(any(snapshot["device_traces"]))
                    for device in range(len(snapshot["device_traces"])):
                        self.rewind(snapshot, device)

    def test_names_stay_text(self) -> None:
        names = [b"</text><script>&", b"a;b\nc", b"\x1b[2J\x00", b"bad \xff\xc0", b"\xef\xbf\xbf", b"layer 2"]
        events: list[dict[str, Any]] = [{"action": "alloc", "addr": 4096 * (i + 1), "size": 512,
                   "frames": [{"name": f"@{i}@".ljust(len(name), "@")[:len(name)], "filename": "m.py", "line": 1}]}
                  for i, name in enumerate(names)]
        data = pickle.dumps({"device_traces": [[], events]}, 4)
        for event, name in zip(events, names):
            data = data.replace(event["frames"][0]["name"].encode(), name)
        path = self.work / os.fsdecode(b"<b>&\x1b\xff\xef\xbf\xbf.pickle")
        path.write_bytes(data)

        folded = run("export", path, "--to", "folded").stdout.decode().splitlines()
        self.assertEqual([line.count(";") for line in folded], [1] * len(names))
        self.assertIn("cuda:1;m.py:1 layer_2 512", folded)
        unused, kept = pickle.loads(run("export", path, "--to", "snapshot").stdout)["device_traces"]
        self.assertEqual(unused, [])
        self.assertEqual([event["frames"][0]["name"] for event in kept],
                         ["</text><script>&", r"a;b\x0ac", r"\x1b[2J\x00", r"bad \xff\xc0", "\uffff", "layer 2"])
        profile = gzip.decompress(run("export", path, "--to", "pprof").stdout)
        self.assertIn(rb"bad \xff\xc0", profile)
        self.assertNotIn(b"\x1b[2J", profile)
        process = json.loads(run("export", path, "--to", "perfetto").stdout)["traceEvents"][0]
        self.assertIn("<b>&\x1b\ufffd", process["args"]["name"])
        self.assertIn("<b>&\\x1b\\xff\ufffd.pickle", texts_of(run("timeline", path, "--format", "svg").stdout))

    def test_a_plot_has_round_ticks_units_and_its_peak(self) -> None:
        run("timeline", STEPS, "-o", self.work / "plot.svg", "--samples", "5")
        texts = texts_of((self.work / "plot.svg").read_bytes())
        self.assertEqual(texts[texts.index("0"):texts.index("memory (KiB)")][:8],
                         ["0", "100", "200", "300", "400", "500", "600", "700"])
        self.assertIn("time from the start of the trace (ms)", texts)
        self.assertIn(re.findall(r"at [0-9.]+ ms", run(STEPS).stdout.decode())[0],
                      next(text for text in texts if text.startswith("peak 643.5 KiB")))
        run("timeline", STEPS, "-o", self.work / "table.svg", "--format", "csv", code=2)

    def test_a_plot_of_a_job_names_the_highest_ranks(self) -> None:
        subprocess.run([GENERATOR, self.work / "job", "--ranks", "6", "--events", "6000"], check=True, capture_output=True)
        texts = texts_of(run("timeline", self.work / "job", "--format", "svg").stdout)
        self.assertEqual(sum(text.startswith("rank ") for text in texts), 4)
        self.assertIn("range of 2 others", texts)
        self.assertIn(b"6 of 6 traces: The file records no failed allocation",
                      run("export", self.work / "job", "--to", "folded", "--at", "oom").stderr)

    def test_binary_output_never_reaches_a_terminal(self) -> None:
        ours, theirs = pty.openpty()
        self.addCleanup(os.close, ours)
        self.addCleanup(os.close, theirs)
        for kind in ("pprof", "snapshot"):
            self.assertIn(b"terminal", run("export", STEPS, "--to", kind, "-o", os.ttyname(theirs), code=2).stderr)
            done = subprocess.run([PROGRAM, "export", STEPS, "--to", kind], stdout=theirs, stderr=subprocess.PIPE,
                                  check=False, timeout=60)
            self.assertEqual(done.returncode, 2)

    def test_no_command_overwrites_its_input(self) -> None:
        trace, other = self.work / "logs/a.xplane.pb", self.work / "b.xplane.pb"
        trace.parent.mkdir()
        for path in (trace, other):
            path.write_bytes(STEPS.read_bytes())
        saved = self.work / "logs/saved.json"
        for _ in range(2):
            run(trace.parent, "-o", saved)
        commands = re.findall(r"^  ([a-z]+)  ", run("--help").stdout.decode(), re.MULTILINE)
        extra: dict[str, list[object]] = {"export": ["--to", "folded"], "diff": [other]}
        refused = [[command, trace.parent, *extra.get(command, []), "-o", trace] for command in commands if command not in ("devices", "run", "completion")]
        refused += [["diff", other, trace, "-o", trace], ["check", other, "--baseline", trace.parent, "-o", trace],
                    [other, "--run-metadata", trace, "-o", trace], ["merge", trace.parent, "-o", saved], ["-", "-o", trace]]
        for arguments in refused:
            with self.subTest(arguments=arguments), trace.open("rb") as standard_input:
                self.assertRegex(run(*arguments, code=2, stdin=standard_input).stderr, b"overwrite the input|recording")
        self.assertEqual(trace.read_bytes(), STEPS.read_bytes())

    def test_flags_that_would_do_nothing_are_refused(self) -> None:
        run("export", STEPS, "--to", "snapshot", "--at", "end", code=2)
        run("export", STEPS, "--to", "pprof", "--min-size", "1MiB", code=2)
        self.assertIn(b"text|json|csv|svg", run("timeline", STEPS, "--format", "png", code=2).stderr)

    @unittest.skipIf(SANITIZED == "1", "sanitizers take memory of their own")
    def test_a_snapshot_larger_than_the_memory_limit_is_streamed(self) -> None:
        trace, copy, limit = self.work / "long.xplane.pb", self.work / "long.pickle", 96 << 20
        subprocess.run([GENERATOR, trace, "--events", "2000000"], check=True, capture_output=True)
        arguments = ["export", trace, "--to", "snapshot", "-o", copy, "--memory-limit", limit, "--backend", "cpu", "-q"]
        _, status, usage = os.wait4(os.posix_spawn(PROGRAM, [PROGRAM, *map(str, arguments)], os.environ), 0)
        self.assertEqual(status, 0)
        self.assertLess(usage.ru_maxrss * 1024, limit)
        self.assertGreater(copy.stat().st_size, limit)
        peaks = [json.loads(run(path, "--format", "json").stdout)["traces"][0]["pools"][0]["peak_bytes"] for path in (trace, copy)]
        self.assertEqual(*peaks)


unittest.main(argv=sys.argv[:1])
