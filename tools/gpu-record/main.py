"""Records small true files with this machine's PyTorch and JAX, and fills its first GPU to do so.

OUT_FOLDER gets record.log, and gpu.tar.gz with a folder for each case: its recordings, truth.json and
output.log. The exit status is 0 only if there was a GPU, a case passed on it, and none failed or was cut.
"""

import argparse
import importlib.util
import logging
import signal
import sys
import tempfile
import textwrap
import time
from dataclasses import dataclass
from pathlib import Path

import launch
from archive import Archive
from card import NoCard, idle_card
from cases import CASES, Case

log = logging.getLogger("record")


@dataclass
class Row:
    case: Case
    result: str = "NOT RUN"
    seconds: float = 0
    note: str = ""

    def __str__(self) -> str:
        note = textwrap.shorten(self.note, 160)
        return f"{self.case.name:<27} {self.result:<8} {self.seconds:5.1f} s  {note}".rstrip()


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="record", description=__doc__, epilog=f"Cases: {', '.join(CASES)}.")
    parser.add_argument("out", type=Path, metavar="OUT_FOLDER")
    parser.add_argument("cases", nargs="*", default=list(CASES), metavar="CASE", help="default: all")
    parser.add_argument("--case-seconds", type=float, default=90, metavar="N", help="limit for a case (90)")
    parser.add_argument("--total-seconds", type=float, default=480, metavar="N", help="limit for all (480)")
    parser.add_argument(
        "--stand-in",
        action="store_true",
        help="try the script with PyTorch on a preloaded imitation of CUDA and JAX on the CPU; writes stand-in.tar.gz",
    )
    arguments = parser.parse_intermixed_args()
    if unknown := [name for name in arguments.cases if name not in CASES]:
        parser.error(f"no such case: {', '.join(unknown)}")
    return arguments


def record(rows: list[Row], arguments: argparse.Namespace, archive: Archive, scratch: Path) -> None:
    deadline = time.monotonic() + arguments.total_seconds
    for row in rows:
        start = time.monotonic()
        card = None if arguments.stand_in else idle_card()
        if not importlib.util.find_spec(row.case.framework):
            row.result, row.note = "skipped", f"{row.case.framework} is not installed"
            continue
        seconds = min(arguments.case_seconds, deadline - time.monotonic())
        if seconds <= 0:
            raise TimeoutError(f"the limit of {arguments.total_seconds:.0f} s has passed")
        folder = scratch / row.case.name
        row.result = "CUT"
        error = launch.collect(folder, launch.run(row.case, card, folder, seconds), archive)
        row.result, row.note = ("FAILED", error) if error else ("passed", "")
        row.seconds = time.monotonic() - start
        log.info(row)
        if error:
            log.info(textwrap.indent(launch.output_of(folder)[-2000:].decode(errors="replace"), "    "))


def main() -> int:
    arguments = parse_arguments()
    arguments.out.mkdir(parents=True, exist_ok=True)
    handlers: list[logging.Handler] = [
        logging.StreamHandler(sys.stdout),
        logging.FileHandler(arguments.out / "record.log", "w"),
    ]
    logging.basicConfig(level=logging.INFO, format="%(message)s", handlers=handlers)
    for request_to_stop in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(request_to_stop, signal.default_int_handler)

    archive = Archive(arguments.out / ("stand-in.tar.gz" if arguments.stand_in else "gpu.tar.gz"))
    archive.save()
    rows = [Row(CASES[name]) for name in dict.fromkeys(arguments.cases)]
    ending = "There was no GPU: these recordings are a stand-in's." if arguments.stand_in else ""
    with tempfile.TemporaryDirectory() as scratch:
        try:
            record(rows, arguments, archive, Path(scratch))
        except (NoCard, TimeoutError, KeyboardInterrupt) as reason:
            ending = f"Stopped: {str(reason) or 'interrupted'}. {ending}"

    results = [row.result for row in rows]
    log.info("\n".join(["", *map(str, rows), ""]))
    log.info(f"{results.count('passed')} of {len(rows)} cases passed. {ending}".rstrip())
    return 0 if not arguments.stand_in and set(results) - {"skipped"} == {"passed"} else 1


if __name__ == "__main__":
    sys.exit(main())
