#!/usr/bin/env python3
"""Small or ordinary inputs whose shape could make the work explode. Usage: runaway_test.py PROGRAM

The cap on CPU time is many times what linear work takes, and far below what quadratic work would.
"""

import gzip
import json
import pickle
import random
import resource
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

PROGRAM = Path(sys.argv[1]).resolve()
MIB = 1 << 20
# A child's peak starts from its parent's, so a small process stands between this one and the program.
MEASURE = """import os, subprocess, sys
_, status, usage = os.wait4(subprocess.Popen(sys.argv[1:]).pid, 0)
print(usage.ru_maxrss >> 10, file=sys.stderr)
sys.exit(os.waitstatus_to_exitcode(status))"""


def snapshot(sites, size=MIB):
    """One live block for each (file, function), each on a stream of its own."""
    events = [{"action": "alloc", "addr": (i + 1) << 30, "size": size, "stream": i, "time_us": i,
               "frames": [{"name": function, "filename": file, "line": 7}]} for i, (file, function) in enumerate(sites)]
    return pickle.dumps({"device_traces": [events]})


class Runaway(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.work = Path(folder.name)

    def write(self, name, data):
        (self.work / name).write_bytes(data)
        return name

    def run_within(self, mib, *arguments, code=0):
        """Returns what it printed, what it told, and its peak in MiB."""
        done = subprocess.run([sys.executable, "-S", "-c", MEASURE, PROGRAM, *arguments], cwd=self.work, text=True,
                              preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_CPU, (20, 20)),
                              capture_output=True, check=False)
        told, _, peak = done.stderr.rstrip().rpartition("\n")
        self.assertEqual(done.returncode, code, told)
        self.assertLessEqual(int(peak), mib, arguments)
        return done.stdout, told, int(peak)

    def saved_job(self, ranks, rows_of):
        one = self.write("rank0.pickle", snapshot([("model.py", "forward")]))
        saved = json.loads(self.run_within(64, one, "--format", "json")[0])
        trace = saved["traces"].pop()
        for rank in range(ranks):
            rows = [{"site": site, "kind": "site", "bytes": size, "blocks": blocks} for site, size, blocks in rows_of(rank)]
            peak = sum(row["bytes"] for row in rows)
            pool = {**trace["pools"][0], "at_peak": rows, "peak_bytes": peak, "timeline": [peak] * 256}
            saved["traces"].append({**trace, "rank": rank, "path": f"rank{rank}.pickle", "pools": [pool]})
        return self.write("job.json", json.dumps(saved, separators=(",", ":")).encode())

    def test_diff_follows_many_files_of_one_name(self):
        old, new = (self.write(f"run{side}.pickle", snapshot(
            ((f"/srv/run{side}/parts/{i:06x}/layer.py", "call") for i in range(20_000)), side * MIB)) for side in (1, 2))
        sites = json.loads(self.run_within(300, "diff", old, new, "--top", "0", "--format", "json")[0])["pools"][0]["sites"]
        self.assertEqual(len(sites), 20_000)
        self.assertEqual([site["old_site"].replace("run1", "run2") for site in sites], [site["site"] for site in sites])

    def test_ranks_that_all_differ(self):
        chance = random.Random(1)
        job = self.saved_job(24_000, lambda _: [
            (f"expert{i}", blocks * chance.randrange(12, 28) * MIB, blocks) for i in range(12) for blocks in [chance.randrange(1, 4)]])
        self.assertEqual(len(json.loads(self.run_within(200, "ranks", job, "--format", "json")[0])["pools"]), 24_000)

    def test_ranks_that_each_keep_something_of_their_own(self):
        job = self.saved_job(12_000, lambda rank: [("weights", 1000 * MIB, 9), *([(f"own{rank}", 200 * MIB, 1)] * (rank >= 6000))])
        self.run_within(200, "ranks", job)

    def test_saved_results_stay_within_the_limit_or_the_note_tells_the_peak(self):
        job = self.saved_job(12_000, lambda rank: [(f"/workspace/model.py:{i} forward", MIB + rank, 1) for i in range(40)])
        for command in (("ranks", job), ("check", job, "--max-peak", "1GiB"), ("merge", job, "-o", "merged.json")):
            self.assertEqual(self.run_within(160, *command, "--memory-limit", "160MiB")[1], "")
            _, told, peak = self.run_within(160, *command, "--memory-limit", "64MiB")
            self.assertEqual(told.count("used up to"), 1, told)
            self.assertAlmostEqual(float(told.split("used up to ")[1].split(" MiB")[0]), peak, delta=16)

    def test_small_compressed_files_of_many_objects(self):
        head = b"\x80\x04}\x8c\x08segments"
        frames = b"}\x94(\x8c\x04name\x94\x8c\x01f\x94u0"
        block = b"}\x94(\x8c\x05state\x94K\x01\x8c\x04size\x94K\x01u0"
        for cause, start, repeated in (
            ("in one tuple or batch", head + b"](", b"N"),
            ("stops before its end", head + b"]", b"(" + b"N" * 1000 + b"e"),
            ("for each stored byte", head + b"]", b"(" + b"]Na" * 1000 + b"e"),
            ("for each stored byte", head + block + b"]", b"(" + b"h\x00" * 1000 + b"e"),
            ("for each stored byte", head + block, b"}(h\x01K\x01h\x02K\x01u0"),
            ("for each stored byte", head + frames + b"]", b"(" + b"h\x00" * 1000 + b"e"),
            ("values in each kB", b'{"device_traces":[', b"0,"),
            ("values in each kB", b'{"schemaVersion":1,"traceEvents":[{"ph":"X","args":{"a":[', b"0,"),
        ):
            with self.subTest(cause, repeated=repeated[:8]):
                path = self.write("small.gz", gzip.compress(start + repeated * (60 * MIB // len(repeated))))
                self.assertRegex(self.run_within(256, path, "--memory-limit", "256MiB", code=3)[1], "small.gz: .*" + cause)

    def test_very_long_names_are_cut_and_stay_apart(self):
        files = [f"/{'é' * 25_000}{middle}{'é' * 25_000}.py" for middle in "ab"]
        trace = self.write("long.pickle", snapshot((file, f"f{i}") for i in range(2000) for file in files))
        for command in ("report -o page.html", "export --to folded", "blocks --top 0", "growth", "oom"):
            self.run_within(100, *command.split(), trace)
        rows = json.loads(self.run_within(100, trace, "--by", "file", "--format", "json")[0])["traces"][0]["pools"][0]["at_peak"]
        self.assertEqual([row["blocks"] for row in rows], [2000, 2000])
        self.assertRegex(rows[0]["site"], r"^/é+\.\.\.[0-9a-f]{16}\.\.\.é+\.py$")

    def test_whatif_names_its_limit_on_streams(self):
        trace = self.write("streams.pickle", snapshot([("model.py", "forward")] * 5000))
        self.assertIn("streams.pickle: over the limit: more than 4096 streams", self.run_within(100, "whatif", trace, code=3)[1])


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
