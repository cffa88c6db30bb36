#!/usr/bin/env python3
"""`check` on leaks, reserved bytes and categories, and its forms for CI. Usage: further_limits_test.py PROGRAM"""

import csv
import gzip
import os
import pickle
import re
import subprocess
from xml.etree import ElementTree

from recordings import (
    DATA,
    GIB,
    PROGRAM,
    Case,
    Device,
    gpu_trace,
    kineto,
    main,
    memory_event,
    snapshot,
    span,
)

DUMPS = DATA / "stand_in/dumps"
TRAINING = DATA / "training/batch_4.pickle.gz"


class Limits(Case):
    def test_a_leak_fails_on_its_rank_alone(self):
        self.expect(0, "^PASSED.* has no leak", "check", DUMPS / "rank1.pickle.gz", "--max-leak", "0")
        verdicts = {each["rank"]: (each["verdict"], each["bytes"]) for each in self.answer("check", DUMPS, "--max-leak", "0", code=1)["limits"]}
        self.assertEqual(verdicts, {0: ("passed", 0), 1: ("passed", 0), 2: ("failed", GIB), 3: ("passed", 0)})
        before_it_died = "check", DUMPS, "--step", "1-10", "--max-leak"
        self.expect(1, r"^FAILED: rank 2 leaks 1.00 GiB a step.*log_samples", *before_it_died, "100MiB")
        self.expect(0, "^PASSED", *before_it_died, "1GiB")

    def test_the_rank_that_leaks_is_the_worst_and_its_row_does_not_pass(self):
        arguments = "check", DUMPS, "--step", "1-10", "--max-leak", "0", "--format", "csv"
        for more, passed in ((), {"0": "true", "1": "true", "2": "false", "3": "true"}), (("--rank", "worst"), {"2": "false"}):
            rows = csv.DictReader(self.expect(1, "", *arguments, *more).decode().splitlines())
            self.assertEqual({row["rank"]: row["passed"] for row in rows}, passed)

    def test_no_leak_is_claimed_past_the_evidence(self):
        dump = pickle.loads(gzip.decompress((DUMPS / "rank1.pickle.gz").read_bytes()))
        dump["device_traces"] = [events[: len(events) // 2] for events in dump["device_traces"]]
        self.expect(3, "^INCONCLUSIVE", "check", self.write("stopped", pickle.dumps(dump)), "--max-leak", "0")

    def test_too_few_steps_show_no_leak_either_way(self):
        self.expect(3, "^INCONCLUSIVE.*cannot be checked for its leak", "check", self.write("run", snapshot(Device(2))), "--max-leak", "0")

    def test_a_rise_in_the_last_two_steps_is_neither_a_leak_nor_none(self):
        def run(leaking):
            events = []
            for step in range(10):
                events.append(span(100 * step + 1, f"ProfilerStep#{step}", "user_annotation") | {"dur": 99})
                kept = max(0, step - 10 + leaking)
                events += [span(100 * step + 10, "work"), memory_event(100 * step + 10, 1, 8, kept + 8), memory_event(100 * step + 20, 1, -8, kept)]
                if step >= 10 - leaking:
                    events += [span(100 * step + 30, "keep"), memory_event(100 * step + 30, 10 + step, 1, kept + 1)]
            return self.write(f"{leaking}.json", kineto(*events))

        for leaking, code, said in (0, 0, "^No leak"), (2, 3, "^Cannot tell.*keep kept more"), (4, 1, "leaks 1.00 GiB a step"):
            self.expect(0, said, "growth", run(leaking))
            self.expect(code, "", "check", run(leaking), "--max-leak", "0")

    def test_the_rank_closest_to_a_limit_is_the_worst_if_all_pass(self):
        arguments = "check", DUMPS, "--step", "1-10", "--max-leak", "2GiB", "--rank", "worst"
        self.assertEqual([each["rank"] for each in self.answer(*arguments)["limits"]], [2])

    def test_several_categories_give_what_each_gives_alone(self):
        flags = [("--max-category", f"{name}=9GiB") for name in ("gradients", "activations")]
        alone = [self.answer("check", TRAINING, *flag)["limits"][0] for flag in flags]
        self.assertCountEqual(self.answer("check", TRAINING, *flags[0], *flags[1])["limits"], alone)

    def test_a_stated_capacity_is_named_where_the_blame_rests_on_it(self):
        def says_so(capacity):
            return "This assumes" in self.answer("oom", DUMPS, "--capacity", capacity)["findings"][0]["text"]

        self.assertEqual([says_so("24GiB"), says_so("H100-80GB")], [False, True])

    def test_reserved_bytes(self):
        reserved = self.answer(TRAINING)["traces"][0]["pools"][0]["peak_reserved_bytes"]
        self.succeed(TRAINING, "-o", "saved.json")
        for source in TRAINING, "saved.json":
            self.expect(0, "^PASSED", "check", source, "--max-reserved", reserved)
            self.expect(1, "^FAILED: cuda:0 reserves up to", "check", source, "--max-reserved", reserved - 1, "--max-peak", "9GiB")
        self.expect(3, "history began late", "check", self.write("ring", snapshot(Device(60, *[1] * 20), ring=50)), "--max-reserved", "9GiB")
        self.expect(3, "does not record them", "check", DATA / "megengine/cnn", "--max-reserved", "9GiB")

    def test_a_category_is_held_to_its_own_peak(self):
        def at(moment):
            return self.answer("live", TRAINING, "--at", moment, "--category", "gradients")["pools"][0]["live_bytes"]

        [limit] = self.answer("check", TRAINING, "--max-category", "gradients=9GiB")["limits"]
        highest = max(at(f"event:{events}") for events in range(0, 1500, 60))
        self.assertGreater(highest, at("peak"))
        self.assertTrue(highest <= limit["bytes"] < 1.1 * highest)
        self.expect(1, "^FAILED: cuda:0 holds up to .* of gradients", "check", TRAINING, "--max-category", f"gradients={limit['bytes'] - 1}")

    def test_bytes_of_unknown_purpose_may_be_of_any_category(self):
        self.expect(3, "With the memory of unknown purpose", "check", DUMPS, "--step", "1-10", "--max-category", "activations=10GiB")
        self.expect(3, "does not show what its memory is for", "check", self.write("run", gpu_trace((1, 1, 1))), "--max-category", "activations=9GiB")

    def test_a_saved_result_is_refused_where_it_cannot_tell(self):
        self.succeed(TRAINING, "-o", "saved.json")
        self.expect(2, "saved.json: .* need the traces", "check", "saved.json", "--max-leak", "0")
        self.expect(2, "NAME=SIZE", "check", TRAINING, "--max-category", "activations")


class Forms(Case):
    def suite(self, code, *arguments):
        self.expect(code, "", "check", *arguments, "-o", "memory.xml")
        return ElementTree.fromstring(self.read("memory.xml"))[0]

    def test_junit_has_a_case_for_each_limit_on_each_device(self):
        suite = self.suite(1, self.job(last=20), "--max-peak", "15GiB", "--max-reserved", "50GiB")
        self.assertEqual([suite.get(key) for key in ("tests", "failures", "errors")], ["8", "1", "0"])
        [failed] = [case for case in suite if len(case)]
        self.assertEqual(failed.get("name"), "rank 3 peak")
        self.assertIn("train.py:7 step", failed.find("failure").text)

    def test_junit_shows_a_gap_as_an_error(self):
        suite = self.suite(3, self.job(), "--max-peak", "15GiB", "--world-size", 5)
        self.assertIn("rank 4", suite.find("testcase/error").text)

    def test_markdown_leads_with_the_worst(self):
        self.expect(1, "the check failed", "check", self.job(last=20), "--max-peak", "15GiB", "-o", "memory.md")
        self.assertRegex(self.read("memory.md").decode(), r"(?s)^### Memory check: failed\n.*---\|\n\| ` rank 3 ` \| peak \| 21.00 GiB \| 15.00 GiB")

    def test_the_workflow_of_the_manual(self):
        lines = re.findall(r"run: (memprof-gpu .*)", (DATA / "../../docs/ci.md").read_text())
        self.write("train.py", f"import glob, shutil\nshutil.copy({str(DUMPS / 'rank2.pickle.gz')!r}, *glob.glob('dumps/*'))".encode())
        self.succeed(DUMPS / "rank1.pickle.gz", "-o", "memory.json")
        environment = os.environ | {"PATH": f"{PROGRAM.parent}:{os.environ['PATH']}", "GITHUB_STEP_SUMMARY": "summary"}
        codes = [subprocess.run(line.replace("python ", "python3 "), shell=True, cwd=self.work, env=environment, capture_output=True, check=False).returncode for line in lines]
        self.assertEqual(codes, [0, 1, 0])
        self.assertIn(b"| leak | 1.00 GiB a step |", self.read("summary"))
        self.assertTrue(self.read("report.html"))

    def test_names_stay_text(self):
        odd = "```\n<b>@all|]]>&\x1b"
        first = self.write(f"{odd}.pickle", snapshot(Device(2, root=odd)))
        arguments = first, self.write("other.json", kineto(memory_event(0, 1, 2, 2))), "--max-peak", "1GiB"
        self.assertIn("<b>@all|]]>&", self.suite(1, *arguments).find("testcase/failure").text)
        markdown = self.expect(1, "", "check", *arguments, "--format", "markdown").decode()
        outside_code = re.sub(r"(?s)(`+)[^`].*?\1", "", markdown)
        self.assertNotRegex(outside_code, "[<@`\x1b]")
        self.assertEqual({line.count("|") for line in markdown.splitlines() if line.startswith("|")}, {7})


if __name__ == "__main__":
    main()
