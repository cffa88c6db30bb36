"""Measures reports of generated input. Usage: build/venv/bin/python bench/report.py FOLDER [job|trace]...

FOLDER needs 25 GB, and is left empty. A page counts as loaded once all its charts are painted.
"""

import shlex
import shutil
import statistics
import sys
from pathlib import Path

from compare import measure
from jobs import LIMIT, PROGRAM, generated
from playwright.sync_api import sync_playwright

CASES: dict[str, tuple[int, str]] = {
    "job": (20_000_000, "--form snapshot --ranks 512 --noise 5 --odd-rank 300"),
    "trace": (100_000_000, "--form xplane"),
}
# Gives the milliseconds since the navigation began.
WAIT_UNTIL_PAINTED = """async () => {
    const isPainted = () => document.querySelector("main[aria-busy=false]")
        && [...document.querySelectorAll("canvas:not([hidden])")].every(canvas => canvas.style.height);
    while (!isPainted()) await new Promise(requestAnimationFrame);
    return performance.now();
}"""


def seconds_to_load(page_file: Path) -> float:
    """The median of five visits, each in a new profile."""
    times = []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for _ in range(5):
            with browser.new_context() as context:
                page = context.new_page()
                page.goto(page_file.resolve().as_uri())
                times.append(page.evaluate(WAIT_UNTIL_PAINTED) / 1000)
    return float(statistics.median(times))


def main() -> None:
    if len(sys.argv) < 2 or not set(sys.argv[2:]) <= set(CASES):
        sys.exit(__doc__)
    for name in sys.argv[2:] or CASES:
        events, options = CASES[name]
        with generated(Path(sys.argv[1]), events, *options.split()) as made:
            page = made.path.with_name("report.html")
            command = [PROGRAM, "report", made.path, *LIMIT, "--backend", "cpu", "--temp-dir", page.parent, "-o", page]
            seconds, mib = measure(shlex.join(map(str, command)))
            print(
                f"{name}: {made.events / 1e6:.1f} M events, {made.gigabytes():.1f} GB, written in {seconds:.1f} s "
                f"and {mib} MiB; the page has {page.stat().st_size / 1e6:.2f} MB, and loads in "
                f"{seconds_to_load(page):.2f} s",
                flush=True,
            )


if __name__ == "__main__":
    main()
