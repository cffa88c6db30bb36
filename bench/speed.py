"""Times reading one trace, beside the peers and beside itself on one thread, and prints the tables.

It installs the peers into FOLDER, which needs 15 GB. Whole processes run in turn on cached files.
"""

import argparse
import importlib
import json
import multiprocessing
import os
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import repeat
from compare import measure
from jobs import PROGRAM, ROOT

PACKAGES = ["xprof==2.24.4", "xprof-rs==0.1.3", "visualdl==2.5.3", "setuptools<80", "isal", "zlib-ng"]
INFLATERS = ("isal.igzip", "zlib_ng.gzip_ng")
MILLION = 1_000_000
ROUNDS = 5
SECONDS_A_CONTENDER = 8  # One that has had them sits out the later rounds.


@dataclass
class Case:
    name: str
    suffix: str
    make: Callable[[int, Path], object]  # Takes the multiple of the usual size.
    peers: tuple[str, ...]
    command: str = "analyze"


def repeated(how: Callable[[Path, int, Path], None], source: Path, scale: int, target: Path) -> None:
    how(source, scale * MILLION, target)


def generated(form: str, scale: int, target: Path) -> None:
    """100,000 operators, each of which leaves ten blocks behind: a million events, beside the steps."""
    subprocess.run([ROOT / "build/bin/memprof-generate", target, f"--form={form}", "--layers=7143", "--kept-per-op=10",
                    f"--events={(2 * scale - 1) * MILLION}"], check=True, stdout=subprocess.DEVNULL)


def cases(snapshot: Path | None) -> list[Case]:
    data = ROOT / "tests/data"
    xplane = partial(Case, suffix=".xplane.pb", peers=("xprof", "xprof-rs"), command="export --to xprof")
    pickled = partial(Case, suffix=".pickle", peers=("pickle.load",))
    kineto = partial(Case, suffix=".pt.trace.json", peers=("json.load",))
    return [
        xplane("XPlane, repeated", make=partial(repeated, repeat.xplane, ROOT / "examples/tensorflow_conv.xplane.pb")),
        xplane("XPlane, generated", make=partial(generated, "xplane")),
        *([pickled("snapshot, repeated", make=partial(repeated, repeat.snapshot, snapshot))] if snapshot else []),
        pickled("snapshot, generated", make=partial(generated, "snapshot")),
        kineto("Kineto, repeated", make=partial(repeated, repeat.chrome_json, data / "kineto/cycle_2.pt.trace.json.gz")),
        kineto("Kineto, generated", make=partial(generated, "kineto")),
        Case("Paddle, repeated", ".paddle_trace.json",
             partial(repeated, repeat.chrome_json, data / "paddle/v3_eager.paddle_trace.json.gz"), ("VisualDL",)),
    ]


def drain(opener: Callable[..., Any], path: Path) -> tuple[float, int]:
    """The seconds, and the MiB that the file takes in the page cache."""
    buffer = bytearray(256 << 10)
    start = time.perf_counter()
    with opener(path, "rb") as file:
        while file.readinto(buffer):
            pass
    return time.perf_counter() - start, path.stat().st_size >> 20


def compress(plain: Path, target: Path) -> None:
    writer = importlib.import_module("zlib_ng.gzip_ng_threaded")
    with plain.open("rb") as source, writer.open(target, "wb", compresslevel=6, threads=-1) as out:
        shutil.copyfileobj(source, out, 1 << 20)


def in_turn(contenders: dict[str, Callable[[], tuple[float, int]]]) -> dict[str, tuple[float, int]]:
    """Each one's median seconds and most MiB."""
    runs: dict[str, list[tuple[float, int]]] = {name: [] for name in contenders}
    for _ in range(ROUNDS):
        for name, run in contenders.items():
            if sum(seconds for seconds, _ in runs[name]) < SECONDS_A_CONTENDER:
                runs[name].append(run())
    return {name: (statistics.median(seconds for seconds, _ in each), max(mib for _, mib in each))
            for name, each in runs.items()}


def peer_command(peer: str, path: Path) -> str:
    if peer == "xprof-rs":
        return f"{Path(sys.executable).with_name(peer)} get_memory_profile {path}"
    return f"{sys.executable} {ROOT / 'bench/peers.py'} {peer} {path}"


def serial_share(path: Path) -> float:
    """The share of `analyze` that only one thread can do."""
    stages = json.loads(subprocess.check_output(
        [PROGRAM, "bench", path, "--backend=cpu", "--runs=2", "--format=json", "--quiet"]))["shares"]
    return float(sum(stage["serial_seconds"] for stage in stages) / sum(stage["seconds"] for stage in stages))


def show_row(case: Case, scale: int, peers: list[str], folder: Path) -> dict[str, tuple[float, int]]:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    plain, gzipped = folder / f"trace{case.suffix}", folder / "compressed"
    # In a child: the peak memory of whatever is timed starts from that of this process.
    with multiprocessing.Pool(1) as child:
        child.apply(case.make, (scale, plain))
        child.apply(compress, (plain, gzipped))
    os.sync()
    ours = f"{PROGRAM} {case.command} --backend cpu"
    times = in_turn({
        "read": partial(drain, open, plain),
        "plain": partial(measure, f"{ours} {plain}"),
        "one thread": partial(measure, f"{ours} {plain} --threads 1"),
        **{name: partial(drain, importlib.import_module(name).open, gzipped) for name in INFLATERS},
        "gzipped": partial(measure, f"{ours} {gzipped}"),
        **{peer: partial(measure, peer_command(peer, plain)) for peer in peers}})
    (seconds, mib), (gzipped_seconds, _) = times["plain"], times["gzipped"]
    ratios = "; ".join(f"{times[peer][0] / seconds:.1f} × {peer} ({times[peer][1]:,} MiB)" for peer in peers)
    print(f"| {case.name} | {plain.stat().st_size / MILLION:,.0f} | {seconds:.2f} | {mib:,} "
          f"| {times['one thread'][0] / seconds:.2f} | {serial_share(plain):.0%} | {gzipped_seconds:.2f} "
          f"| {gzipped_seconds / min(times[name][0] for name in INFLATERS):.1f} | {ratios} |", flush=True)
    shutil.rmtree(folder)
    return times


def show_questions(folder: Path) -> None:
    """Other commands beside `analyze`, on a pack, which takes no parsing."""
    folder.mkdir()
    trace, pack = folder / "trace.pickle", folder / "trace.mempack"
    subprocess.run([ROOT / "build/bin/memprof-generate", trace, "--form=snapshot", f"--events={2 * MILLION}"],
                   check=True, stdout=subprocess.DEVNULL)
    measure(f"{PROGRAM} pack {trace} -o {pack}")
    commands = ("analyze", "blocks --top 10", "whatif", "export --to snapshot")
    times = in_turn({command: partial(measure, f"{PROGRAM} {command} {pack} --backend cpu") for command in commands})
    print("\n| Command | Seconds | × `analyze` |\n|---|---|---|")
    for command, (seconds, _) in times.items():
        print(f"| `{command}` | {seconds:.2f} | {seconds / times['analyze'][0]:.1f} |")
    shutil.rmtree(folder)


def show_others() -> None:
    small = statistics.median(measure(f"{PROGRAM} {ROOT / 'examples'}")[0] for _ in range(51))
    print(f"\nA small file: {1000 * small:.1f} ms\n", flush=True)
    subprocess.run([PROGRAM, "bench", "--runs", "5"], check=True)
    subprocess.run([PROGRAM.with_name("memprof-bench"), "--benchmark_filter=scattered_updates"], check=True)


def enter_environment(folder: Path) -> None:
    """Starts this script again in an environment that has the peers."""
    if Path(sys.prefix) == folder:
        return
    if not (folder / "complete").exists():
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
        subprocess.run([folder / "bin/pip", "install", "--quiet", *PACKAGES], check=True)
        (folder / "complete").touch()
    os.execv(folder / "bin/python", [str(folder / "bin/python"), "-B", *sys.argv])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", metavar="FOLDER", type=Path)
    parser.add_argument("--snapshot", type=Path, help="a real one to repeat, since recording it takes a GPU")
    parser.add_argument("--only", default="", metavar="TEXT", help="the inputs whose names hold this")
    parser.add_argument("--usual", action="store_true", help="leave out ten times the usual size")
    options = parser.parse_args()
    folder = options.folder.resolve()
    enter_environment(folder / "peers")
    room_mib = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGESIZE") * 0.75 / 2**20
    print("| Input | MB | Seconds | MiB | × one thread | Serial | Gzipped | × inflating | Speed beside the peers |\n"
          + "|---" * 9 + "|")
    for case in cases(options.snapshot):
        if options.only not in case.name:
            continue
        usual = show_row(case, 1, list(case.peers), folder / "input")
        if not options.usual:
            fitting = [peer for peer in case.peers if 10 * (usual[peer][1] + usual["read"][1]) < room_mib]
            show_row(case, 10, fitting, folder / "input")
    if not options.only:
        show_questions(folder / "input")
        show_others()


if __name__ == "__main__":
    main()
