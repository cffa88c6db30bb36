#!/usr/bin/env python3
"""What a newcomer meets: help, slips, completion, cards and the terminal. Usage: usage_test.py PROGRAM"""

import contextlib
import os
import pty
import re
import subprocess
import termios

from recordings import (
    DATA,
    GIB,
    MIB,
    PROGRAM,
    Case,
    Device,
    kineto,
    main,
    memory_event,
    snapshot,
)

ESCAPES = re.compile(r"\x1b\[[\d;?]*[a-zA-Z]")


def in_a_terminal(command, folder, columns=80, **variables):
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (24, columns))
    environment = {"PATH": f"{PROGRAM.parent}:{os.environ['PATH']}", "TERM": "xterm", "HOME": str(folder), **variables}
    shown = b""
    with subprocess.Popen(command, cwd=folder, env=environment, stdout=theirs), open(ours, "rb", buffering=0) as screen:
        os.close(theirs)
        with contextlib.suppress(OSError):  # That is how a terminal ends.
            while more := screen.read(4096):
                shown += more
    return shown.decode().replace("\r\n", "\n")


class Help(Case):
    def test_commands_are_grouped_by_task_and_each_has_an_example(self):
        overview = self.expect(0, r"(?s)memprof-gpu run .*\nRecord:\n  run .*\nFind the cause:\n.*\nMake it fit:\n", "--help")
        self.assertEqual(self.succeed("help"), overview)
        commands = re.findall(r"^  ([a-z]+)  ", overview.decode(), re.MULTILINE)
        self.assertGreater(len(commands), 20)
        for command in commands:
            self.assertEqual(self.expect(0, f"Example:\n  memprof-gpu {command} ", "help", command), self.succeed(command, "--help"))

    def test_rare_flags_are_named_and_explained_on_request(self):
        short = self.expect(0, r"For TensorFlow graphs: --run-metadata --machine", "oom", "--help")
        self.assertLess(len(re.findall(r"^  -", short.decode(), re.MULTILINE)), 20)
        self.expect(0, "--machine LIST", "oom", "--help-all")
        self.expect(0, "--machine LIST", "cost", "--help")

    def test_a_slip_gets_the_word_that_was_meant(self):
        trace = self.write("run.pickle", snapshot(Device(2)))
        for word, meant in ("analyse", "analyze"), ("leaks", "growth"), ("chekc", "check"), ("record", "run"):
            self.expect(2, f"Did you mean `memprof-gpu {meant}`", word, trace)
        self.expect(2, "Did you mean --capacity", "oom", trace, "--capcity", "1GiB")
        self.expect(3, "dumps: cannot be opened", "dumps")

    def test_a_file_of_such_a_name_is_read(self):
        for name in "leaks", "help", "run", "completion":
            self.expect(0, "peak 3.00 GiB", self.write(name, snapshot(Device(2))))


class Completion(Case):
    def bash(self, *words):
        script = 'eval "$("$0" completion bash)"; COMP_WORDS=(memprof-gpu "$@"); COMP_CWORD=$#; _memprof_gpu; echo "${COMPREPLY[@]}"'
        return subprocess.run(["bash", "-c", script, PROGRAM, *words], capture_output=True, text=True, check=True).stdout.split()

    def test_bash(self):
        self.assertEqual(self.bash("gr"), ["growth"])
        self.assertEqual(self.bash("check", "--max-r"), ["--max-reserved"])
        self.assertEqual(self.bash("run.pickle", "--ea"), ["--each"])
        self.assertEqual(self.bash("live", "--category", "opt"), ["optimizer"])
        self.assertEqual(self.bash("advise", "--capacity", "A100"), ["A100-40GB", "A100-80GB"])
        self.assertEqual(self.bash("run", "--", "python", "--"), [])

    def test_zsh(self):
        self.write("functions/_memprof-gpu", self.succeed("completion", "zsh"))
        self.write(".zshrc", b"""fpath+=($HOME/functions); autoload compinit; compinit -u
            tell() { print -r -- $BUFFER > line; exit }; zle -N tell; bindkey '^T' tell""")
        self.write("traces/first.pickle", b"")
        for typed, whole in [("gro", "growth"), ("check --max-r", "check --max-reserved="), ("run -- whoam", "run -- whoami"), ("oom traces/f", "oom traces/first.pickle"),
                             ("export --to perf", "export --to perfetto"), ("completion z", "completion zsh")]:
            script = 'zmodload zsh/zpty; zpty shell zsh -d -i; zpty -r shell prompt "*ready*"; zpty -w -n shell "$1"; zpty -r shell || true'
            in_a_terminal(["zsh", "-fc", script, "-", f"memprof-gpu {typed}\t\x14"], self.work, PS1="ready")
            self.assertEqual(self.read("line").decode().strip(), f"memprof-gpu {whole}")


class Cards(Case):
    def capacity(self, text):
        return self.answer(self.write("run", snapshot(Device(2))), "--capacity", text)["traces"][0]["pools"][0]["capacity_bytes"]

    def test_each_has_the_figure_that_the_manual_gives(self):
        listed = re.findall(r"^\| `([\w-]+)` \| ([\d,]+) \|", (DATA / "../../docs/cards.md").read_text(), re.MULTILINE)
        self.expect(2, f"one of the cards {', '.join(name for name, _ in listed)} ", "run.pickle", "--capacity", "GTX")
        for name, mebibytes in listed:
            self.assertEqual(self.capacity(name), int(mebibytes.replace(",", "")) * MIB)
        self.assertEqual(self.capacity("h100 80gb"), self.capacity("H100-80GB"))

    def test_a_model_of_two_sizes_is_not_guessed(self):
        self.expect(2, "may mean A100-40GB or A100-80GB", "run.pickle", "--capacity", "A100")

    def test_whatif_leaves_room_for_the_context(self):
        [pool] = self.answer("whatif", self.write("run", snapshot(Device(2))), "--capacity", "T4")["pools"]
        self.assertEqual(pool["limit_bytes"], self.capacity("T4") - GIB)


class Text(Case):
    def test_advice_on_a_folder_is_for_the_rank_that_died(self):
        for command in "advise", "predict":
            [pool] = self.answer(command, DATA / "stand_in/dumps")["pools"]
            self.assertEqual(pool["rank"], 2)

    def test_the_accelerator_leads_and_a_tiny_pool_gets_one_line(self):
        def both(on_host):
            return self.write("run.json", kineto(memory_event(0, 1, on_host, on_host, on_gpu=False), memory_event(10, 1, 200, 200)))

        self.expect(0, r"(?s)\ncuda:0: peak .*\ncpu: peak", both(90_000))
        self.assertNotIn(b"cpu: peak", self.expect(0, r"\n  cpu +0 B +1.00 GiB", both(1)))
        self.expect(0, "cpu: peak", both(1), "--pool", "*")

    def test_a_terminal_gets_colour_and_paths_that_fit(self):
        trace = self.write("some/folders/" * 8 + "run.pickle", snapshot(Device(2, root="/very/long" * 12).fail()))
        plain = self.succeed("live", trace).decode()
        self.assertIn("/very/long" * 12, plain)
        self.assertEqual(ESCAPES.sub("", in_a_terminal([PROGRAM, "live", trace], self.work, 200)), plain)
        narrow = in_a_terminal([PROGRAM, "live", trace], self.work, 60, NO_COLOR="1")
        self.assertNotIn("\x1b", narrow)
        self.assertRegex(narrow, r"(?s)^…/\S*run.pickle .*…/\S*long/train.py:7 step")
        self.assertLessEqual(max(map(len, narrow.splitlines())), 60)
        coloured = in_a_terminal([PROGRAM, trace], self.work)
        self.assertIn("\x1b[1;31mOUT OF MEMORY", coloured)
        self.assertIn(f"memprof-gpu oom {trace}", coloured)
        self.assertNotIn("\x1b", in_a_terminal([PROGRAM, trace, "--format", "csv"], self.work))

    def test_paths_that_differ_are_not_shortened_to_the_same(self):
        device = Device(root="/first" + "/same" * 20)
        device.root = "/second" + "/same" * 20
        device.allocate(GIB)
        shown = in_a_terminal([PROGRAM, "live", self.write("run", snapshot(device))], self.work)
        self.assertRegex(shown, "(?s)/first/.*/second/")

    def test_a_jax_trace_without_events_shows_its_largest_module(self):
        trace = DATA / "hlo/steps.xplane.pb.gz"
        for command in "analyze", "live", "blocks", "timeline":
            self.expect(0, r"the compiler's plan for jit_scan\(4\), the largest of \d+ modules", command, trace)
        self.succeed(trace, "-o", "saved.json")
        for source in trace, "saved.json":
            self.expect(3, "INCONCLUSIVE", "check", source, "--max-peak", "1GiB")
        self.assertEqual(self.answer("ranks", "saved.json")["pools"], [])


if __name__ == "__main__":
    main()
