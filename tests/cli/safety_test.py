#!/usr/bin/env python3
"""No file is lost, no secret is passed on, and no flag is ignored. Usage: safety_test.py PROGRAM"""

import base64
import gzip
import os
import re
import shutil
import stat

from recordings import (
    DATA,
    GIB,
    Case,
    Device,
    kineto,
    main,
    memory_event,
    snapshot,
    span,
)

GATE = "--max-peak", "38GiB"
GRAPH = DATA / "tensorflow/mlp_unknown_batch.meta.gz"
WRITERS = [["analyze"], ["oom"], ["ranks"], ["check", *GATE], ["report"], ["pack"], ["timeline", "--format", "svg"],
           *(["export", "--to", to] for to in ("perfetto", "pprof", "folded", "snapshot", "tf-timeline"))]  # fmt: skip


class Outputs(Case):
    def test_a_recording_is_never_replaced(self):
        whole = snapshot(Device(1))
        source = self.write("source", snapshot(Device(2)))
        for name, contents in {"plain": whole, "zipped": gzip.compress(whole), "spoilt.pickle": bytes(9) + whole}.items():
            self.write(name, contents)
            for command in WRITERS:
                self.expect(2, f"overwrite the recording {name}|{name} would hold a pack", *command, source, "-o", name)
            self.assertEqual(self.read(name), contents)

    def test_only_a_new_pack_replaces_a_pack(self):
        self.succeed("pack", self.job(), "-o", "packs")
        first, second = "packs/rank0.pickle.mempack", "packs/rank1.pickle.mempack"
        for command in ("analyze", "pack"):
            self.expect(2, "overwrite the recording", command, "-o", first, second)
        self.succeed("pack", "job/rank0.pickle", "-o", first)

    def test_merge_keeps_a_shard_that_it_lacks(self):
        for index in range(3):
            self.succeed(self.job(), "--shard", f"{index}/3", "-o", f"{index}.json")
        for command in (["merge"], ["ranks"], ["check", "--max-peak", "38GiB"]):
            self.expect(2, "a saved result that is named like the inputs", *command, "-o", "0.json", "1.json", "2.json")
        self.write("first.json", self.read("0.json"))
        self.expect(2, "holds a shard that the input lacks", "merge", "-o", "first.json", "1.json", "2.json")
        self.expect(3, "missing 0-1", "merge", "2.json", "-o", "all.json")
        self.expect(3, "missing 0", "merge", "1.json", "2.json", "-o", "all.json")

    def test_each_output_replaces_its_like(self):
        source = self.write("source", snapshot(Device(2)))
        for index, command in enumerate(WRITERS * 2):
            self.succeed(*command, source, "-o", f"out{index % len(WRITERS)}")

    def test_a_read_only_file_stays(self):
        source = self.write("source", snapshot(Device(2)))
        (self.work / self.write("kept", b"before")).chmod(0o444)
        for command in WRITERS:
            self.expect(4, "kept: .*read-only", *command, source, "-o", "kept")
        self.assertEqual(self.read("kept"), b"before")

    def test_an_open_stream_is_written_to(self):
        (self.work / "link").symlink_to("/dev/stdout")
        self.job()
        for name in ("/dev/stdout", "/proc/self/fd/1", "/dev/fd/{}", f"/proc/{os.getpid()}/fd/{{}}", "link", "log"):
            with self.subTest(name), (self.work / self.write("log", b"earlier\n")).open("ab", buffering=0) as log:
                self.succeed("job", "-o", name.format(log.fileno()), stdout=log, pass_fds=[log.fileno()])
                log.write(b"later\n")
                self.assertRegex(self.read("log"), b"(?s)^earlier\n4 traces.*later\n$")


class OwnOutputs(Case):
    def paths(self, *sources):
        return [trace["path"] for trace in self.answer(*sources)["traces"]]

    def test_they_do_not_join_the_job(self):
        before = self.paths(self.job(last=60))
        for name in ("rank3_window.pickle", "window.pickle", "rank3.pickle2"):
            self.succeed("export", "job", "--rank", 3, "--to", "snapshot", "--from", "40us", "-o", f"job/{name}")
        self.succeed("pack", "job", "-o", "job/packed")
        self.succeed("pack", "job/rank1.pickle", "-o", "job/other_name.mempack")
        self.succeed("export", "job", "--to", "perfetto", "-o", "job/rank_trace.json")
        self.succeed("job", "-o", "job/ranks.json")
        (self.work / "job/latest.pickle").symlink_to("rank3.pickle")
        os.link(self.work / "job/rank2.pickle", self.work / "job/rank2_copy.pickle")
        self.assertEqual(self.paths("job"), before)
        self.assertEqual(self.paths("job/rank3.pickle", "job/rank3_window.pickle"), ["job/rank3.pickle"])
        self.assertEqual(self.paths("job/rank3_window.pickle"), ["job/rank3_window.pickle"])

    def test_a_pack_counts_once_its_original_is_gone_or_changed(self):
        self.succeed("pack", self.job(last=60), "-o", "job/packed")
        (self.work / "job/rank2.pickle").unlink()
        self.write("job/rank3.pickle", snapshot(Device(9)))
        self.assertEqual(self.paths("job")[:3], ["job/packed/rank2.pickle.mempack", "job/packed/rank3.pickle.mempack", "job/rank0.pickle"])

    def test_packing_again_into_the_job_packs_no_packs(self):
        for last in (60, 9):
            self.succeed("pack", self.job(last=last), "-o", "job/packed")
        self.assertEqual(len(list((self.work / "job/packed").rglob("*"))), 4)
        self.expect(0, "^PASSED: all 4", "check", "job/packed", *GATE)

    def test_a_rank_that_fails_now_fails_in_the_packs(self):
        self.succeed("pack", self.job(), "-o", "packs")
        earlier = self.read("packs/rank3.pickle.mempack")
        self.write("job/rank3.pickle", b"")
        for folder in ("packs", "packs", "fresh"):
            self.expect(3, "empty", "pack", "job", "-o", folder)
            self.expect(3, "not packed: job/rank3.pickle: empty", "check", folder, *GATE)
        self.assertEqual(self.read("packs/.memprof-outdated-rank3.pickle.mempack"), earlier)
        self.succeed("pack", self.job(), "-o", "packs")
        self.expect(0, "^PASSED: all 4", "check", "packs", *GATE)

    def test_an_export_keeps_what_its_trace_lacked(self):
        whole = snapshot(Device(*[1] * 20, 60))
        self.write("cut", whole[: len(whole) // 2])
        self.write("late", snapshot(Device(60, *[1] * 20), ring=50))
        self.write("whole", whole)
        for source, cause in ((["cut"], "Partial"), (["late"], "began late"), (["whole", "--until", "90us"], "exports of a window")):
            self.succeed("export", *source, "--to", "snapshot", "-o", "export.pickle")
            self.expect(3, cause, "check", "export.pickle", *GATE)
        self.succeed("export", "whole", "--to", "snapshot", "-o", "export.pickle")
        self.expect(0, "^PASSED", "check", "export.pickle", "--max-peak", 61 * GIB)

        for command in (["timeline", "--format", "svg"], *(["export", "--to", to] for to in ("perfetto", "folded", "pprof"))):
            for source in ("cut", "whole"):
                made = self.succeed(*command, source)
                made = gzip.decompress(made) if "pprof" in command else made
                self.assertEqual(b"partial" in made.lower(), source == "cut", command)


def field(number, contents):
    """Of a protobuf message."""

    def varint(value):
        return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + varint(value >> 7)

    return varint(number << 3 | 2) + varint(len(contents)) + contents


class Secrets(Case):
    def page_data(self, *arguments, code=0, **options):
        blocks = re.findall(rb'base64" id="[^"]*">([^<]*)<', self.expect(code, "", *arguments, **options))
        return b"".join(gzip.decompress(base64.b64decode(block)) for block in blocks).decode()

    def test_a_pack_holds_no_unused_text(self):
        extras = {"env": {"TOKEN": "secret1"}, "argv": ["secret2"], "users": [{"name": "secret3"}]}
        marks = [{"stage": "START", "name": "secret4", "device": 0, "time_us": 2 * 10**15}]
        unused = span(50, "secret.py(1): f", "python_function") | {"tid": "secret5"}
        for contents in (snapshot(Device(1), **extras, external_annotations=marks), kineto(memory_event(1, 1, 1, 1), unused)):
            self.assertNotIn(b"secret", self.succeed("pack", self.write("trace", contents), "-o", "-"))

    def test_a_pack_holds_no_constants_of_a_module(self):
        constant = field(1, b"c") + field(2, b"constant") + field(8, field(8, b"secret weights"))
        module = field(1, b"jit_f") + field(2, b"main") + field(3, field(1, b"main") + field(2, constant))
        packed = self.succeed("pack", self.write("module", field(1, module)), "-o", "-")
        self.assertIn(b"constant", packed)
        self.assertNotIn(b"secret", packed)

    def mode_of(self, name):
        return stat.S_IMODE((self.work / name).stat().st_mode)

    def test_an_output_is_no_more_readable_than_its_input(self):
        source = self.write("source", snapshot(Device(2)))
        for mode in (0o600, 0o640, 0o644):
            (self.work / source).chmod(mode)
            for index, command in enumerate(WRITERS):
                self.succeed(*command, source, "-o", f"{mode}_{index}")
                self.assertEqual(self.mode_of(f"{mode}_{index}"), mode, command)

    def test_each_input_counts(self):
        (self.work / self.job("private") / "rank2.pickle").chmod(0o600)
        (self.work / self.write(f"{self.job()}/notes.txt", b"no trace")).chmod(0o600)
        shutil.copytree(DATA / "megengine/cnn", self.work / "plan")
        (self.work / "plan/graph.json.gz").chmod(0o600)
        self.write("existing", b"before")
        self.succeed("private", "-o", "saved.json")
        self.succeed("check", "job", "--baseline", "private", "-o", "existing")
        self.succeed("merge", "saved.json", "-o", "merged.json")
        self.succeed("pack", "private", "-o", "packs")
        self.succeed("export", "plan", "--to", "tensorboard", "-o", "logs")
        with (self.work / "private/rank2.pickle").open("rb") as source:
            self.succeed("-", "-o", "piped", stdin=source)
        self.succeed("job", "-o", "public")
        for name in ("saved.json", "existing", "merged.json", "packs/rank2.pickle.mempack", "piped", "logs/events.out.tfevents.0.memprof-gpu"):
            self.assertEqual(self.mode_of(name), 0o600, name)
        for name in ("public", "packs/rank1.pickle.mempack"):
            self.assertEqual(self.mode_of(name), 0o644, name)

    def test_the_page_shows_no_home_folder(self):
        for root in ("/home/ada/llm", "/nfs/home/ada/llm", "/home/users/ada/llm", "/global/homes/a/ada/llm", "/home1/01234/ada/llm",
                     "/Users/ada/llm", "C:\\Users\\ada\\llm", f"{self.work}/ada/llm"):
            with self.subTest(root):
                for rank in range(2):
                    self.write(f"ada/job/rank{rank}.pickle", snapshot(Device(2 + rank, root=root).fail()))
                self.write("ada/job/rank2.pickle", b"")
                job, own = self.work / "ada/job", os.environ | {"HOME": f"{self.work}/ada/"}
                for command in (["report", job], ["diff", job, job, "--format", "html"]):
                    data = self.page_data(*command, code=3, env=own)
                    self.assertNotRegex(data, r"\bada\b")
                    self.assertRegex(data, r"~[/\\]+llm/train.py")
                    self.assertIn("~/job/rank0.pickle", data)

    def test_the_page_keeps_the_folders_of_a_project(self):
        trace = self.write("trace", snapshot(Device(2, root="/home/ada/shop/users/api")))
        self.assertIn("~/shop/users/api/train.py", self.page_data("report", trace))

    def test_the_page_carries_the_doubts(self):
        self.write("late", snapshot(Device(60, *[1] * 20), ring=50))
        self.assertRegex(self.page_data("report", "late"), "peaks at 2.00 GiB[^}]*Peaks are lower bounds")
        self.assertIn("peaks are in doubt", self.page_data("diff", "late", "late", "--format", "html"))


class Flags(Case):
    def setUp(self):
        super().setUp()
        self.write("trace", snapshot(Device(2)))

    def test_a_name_gives_its_form_or_is_refused(self):
        for command, name in (
            (["analyze"], "x.html"), (["analyze", "--format", "json"], "x.html"), (["timeline"], "x.png"),
            (["live"], "x.svg"), (["blocks"], "x.parquet"), (["analyze"], "x.json.gz"), (["report"], "x.pdf"),
            (["report"], "x.json"), (["pack"], "x.pickle"), (["export", "--to", "folded"], "x.svg"),
            (["export", "--to", "perfetto"], "x.pt.trace.json"),
        ):  # fmt: skip
            self.expect(2, re.escape(name), *command, "trace", "-o", name)
            self.assertFalse((self.work / name).exists())
        for command, name, start in (
            (["analyze"], "x.JSON", b"{"), (["timeline"], "x.svg", b"<"), (["diff", "trace"], "x.htm", b"<!doctype"),
            (["export", "--to", "pprof"], "x.pb.gz", b"\x1f\x8b"), (["analyze"], "x.txt", b"trace"),
        ):  # fmt: skip
            self.succeed(*command, "trace", "-o", name)
            self.assertTrue(self.read(name).startswith(start), name)

    def test_one_that_does_not_apply_is_refused(self):
        for flag, *command in (
            ("--batch-size=8", "check", *GATE), ("--machine=local", "analyze"), ("--fetch=loss", "pack", "-o", "p"),
            ("--run-metadata=x", "report"), ("--batch-size=8", "diff", "trace"), ("--verify", "pack", "-o", "p"),
            ("--samples=5", "export", "--to", "folded"), ("--all", "export", "--to", "snapshot"),
            ("--brief", "export", "--to", "perfetto"), ("--name=x", "export", "--to", "xprof"),
            ("--at=peak", "export", "--to", "perfetto"), ("--min-size=1", "export", "--to", "xprof"),
            ("--each", "analyze", "--format", "json"), ("--by=op", "analyze", "--format", "csv"),
            ("--by=op", "live", "--blocks"), ("--top=3", "growth", "--format", "json"), ("--capacity=1GiB", "cost"),
        ):  # fmt: skip
            self.expect(2, flag.split("=")[0], *command, "trace", flag)
        self.expect(2, "--batch-size", "-", "--batch-size", 8, stdin=None, input=self.read("trace"))

    def test_a_graph_on_either_side_takes_its_flags(self):
        self.succeed("diff", GRAPH, "trace", "--batch-size", 8)
        self.succeed("analyze", GRAPH, "trace", "--batch-size", 8)

    def test_an_absurd_capacity_asks_for_a_unit(self):
        for size in ("80", "81920", "79.2", "0", "80B"):
            self.expect(2, "give a unit", "oom", "trace", "--capacity", size)
        for size in ("80G", 80 * GIB, "512KiB"):
            self.succeed("oom", "trace", "--capacity", size)


if __name__ == "__main__":
    main()
