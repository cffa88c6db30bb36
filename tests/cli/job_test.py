#!/usr/bin/env python3
"""Jobs as a shell sees them: memory, progress and shards. Usage: job_test.py PROGRAM GENERATOR SANITIZED"""

import json
import os
import pty
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

PROGRAM, GENERATOR, SANITIZED = sys.argv[1:4]
TRACE = Path(__file__).parent / "../data/xplane/mlp_steps.xplane.pb"


def run(*arguments: object) -> subprocess.CompletedProcess[str]:
    return subprocess.run([PROGRAM, *map(str, arguments)], capture_output=True, text=True, check=False)


def with_peak_mib(*arguments: object) -> tuple[bytes, int]:
    with subprocess.Popen([PROGRAM, *map(str, arguments)], stdout=subprocess.PIPE) as child:
        assert child.stdout
        output = child.stdout.read()
        _, status, usage = os.wait4(child.pid, 0)
    assert status == 0, arguments
    return output, usage.ru_maxrss >> 10


class Jobs(unittest.TestCase):
    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.work = Path(folder.name)

    def generate(self, name: str, *options: object) -> Path:
        subprocess.run([GENERATOR, self.work / name, *map(str, options)], check=True, stdout=subprocess.DEVNULL)
        return self.work / name

    @unittest.skipIf(SANITIZED == "1", "the sanitizers take memory of their own")
    def test_a_trace_larger_than_the_limit_spills_and_gives_the_same_answers(self) -> None:
        trace = self.generate("large.xplane.pb", "--events", 2_500_000)
        limit = ("--memory-limit", "192MiB", "--temp-dir", self.work, "--threads", 2)
        for command in (("analyze", "--by", "step"), ("blocks", "--sort", "lifetime"), ("export", "--to", "xprof")):
            expected, unlimited_mib = with_peak_mib(*command, trace, "--backend", "cpu")
            output, mib = with_peak_mib(*command, trace, "--backend", "cpu", *limit)
            self.assertEqual(output, expected)
            self.assertLess(mib, 192, command)
            self.assertGreater(unlimited_mib, 192, command)
        self.assertEqual(list(self.work.iterdir()), [trace])

    def test_progress_shows_on_a_terminal_and_is_cleared(self) -> None:
        screen, terminal = pty.openpty()
        pipe = subprocess.PIPE
        with subprocess.Popen([PROGRAM, "-"], stdin=pipe, stdout=pipe, stderr=terminal, env={"TERM": "xterm"}) as child:
            os.close(terminal)
            shown = os.read(screen, 4096)  # It waits for its input until the bar has shown.
            self.assertIn(b"peak 643.5 KiB", child.communicate(TRACE.read_bytes())[0])
        self.assertIn(b"0 B read, ", shown)
        self.assertTrue(os.read(screen, 4096).endswith(b"\r\x1b[K"))
        os.close(screen)

    def test_progress_stays_out_of_a_log(self) -> None:
        done = subprocess.run(["sh", "-c", '(sleep 0.8; cat "$1") | "$0" -', PROGRAM, TRACE], capture_output=True, check=True)
        self.assertEqual(done.stderr, b"")

    def test_shards_keep_all_sites_and_merge_fails_without_one(self) -> None:
        job = self.generate("job", "--ranks", 5, "--events", 4000, "--form", "snapshot")
        parts = [self.work / f"part{index}" for index in range(3)]
        for index, part in enumerate(parts):
            self.assertEqual(run(job, "--shard", f"{index}/3", "--top", 1, "-o", part).returncode, 0)
        for top in (0, 2):
            merged, whole = (run(*what, "--format", "json", "--top", top) for what in (("merge", *parts), (job,)))
            self.assertEqual(json.loads(merged.stdout)["traces"], json.loads(whole.stdout)["traces"])
        self.assertEqual(run("merge", *parts).stdout, run(job).stdout)
        short = run("merge", parts[0], parts[2])
        self.assertEqual(short.returncode, 3)
        self.assertIn("of 3 shards, missing 1", short.stderr)

    def test_a_missing_rank_fails_only_under_strict(self) -> None:
        job = self.generate("job", "--ranks", 2, "--events", 1000)
        self.assertEqual(run(job, "--strict").returncode, 0)
        lenient, strict = (run(job, "--world-size", 4, *flag) for flag in ((), ("--strict",)))
        self.assertEqual((lenient.returncode, strict.returncode), (0, 3))
        self.assertIn("No trace of ranks 2-3", lenient.stdout)

    def test_senseless_flags_are_refused(self) -> None:
        for flags in (("--shard", "3/3"), ("--shard", "1"), ("--memory-limit", "1MiB"), ("--temp-dir", self.work / "absent"),
                      ("--rank", "x"), ("--rank", "1"), ("--rank-pattern", r"w(\d+)"), ("--step", "1,2")):
            self.assertEqual(run(TRACE, *flags).returncode, 2, flags)


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
