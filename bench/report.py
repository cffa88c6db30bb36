"""Measures reports of generated input. Usage: build/venv/bin/python bench/report.py FOLDER [job|trace|blocks]...

FOLDER needs 25 GB, and is left empty. A page counts as loaded once all its charts are painted, and a click as answered
once the frame after it has been shown.
"""

import random
import shlex
import shutil
import statistics
import sys
from pathlib import Path

from compare import measure
from jobs import LIMIT, PROGRAM, generated
from playwright.sync_api import Browser, Page, sync_playwright

CASES: dict[str, tuple[int, str]] = {
    "job": (20_000_000, "--form snapshot --ranks 512 --noise 5 --odd-rank 300"),
    "trace": (100_000_000, "--form xplane"),
    "blocks": (390_000, "--form snapshot"),
}
# Gives the milliseconds since the navigation began.
WAIT_UNTIL_PAINTED = """async () => {
    const isPainted = () => document.querySelector("main[aria-busy=false]")
        && [...document.querySelectorAll("canvas:not([hidden])")].every(canvas => canvas.style.height);
    while (!isPainted()) await new Promise(requestAnimationFrame);
    return performance.now();
}"""
WATCH_CLICKS = """() => addEventListener("pointerup", event => {
    window.answered = new Promise(done => requestAnimationFrame(() => requestAnimationFrame(
        () => done(performance.now() - event.timeStamp))));
})"""


def seconds_to_load(browser: Browser, page_file: Path) -> float:
    """The median of five visits, each in a new profile."""
    times = []
    for _ in range(5):
        with browser.new_context() as context:
            page = context.new_page()
            page.goto(page_file.resolve().as_uri())
            times.append(page.evaluate(WAIT_UNTIL_PAINTED) / 1000)
    return float(statistics.median(times))


def click_times(page: Page) -> str:
    """Of 20 clicks across the chart."""
    chance, times, places = random.Random(1), [], set()
    chart = page.get_by_role("region", name="Memory over time").locator("canvas").first
    for _ in range(20):
        box = chart.bounding_box()
        assert box
        chart.click(position={"x": chance.uniform(0.1, 0.99) * box["width"], "y": 0.8 * box["height"]})
        times.append(page.evaluate("window.answered"))
        places.add(page.locator(".place").inner_text())
    if len(places) < 10:
        sys.exit("The clicks did not move the moment.")
    return f"{statistics.median(times):.0f} ms (at most {max(times):.0f})"


def times_of(page_file: Path) -> str:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        seconds = seconds_to_load(browser, page_file)
        page = browser.new_page()
        page.goto(page_file.resolve().as_uri())
        page.evaluate(WAIT_UNTIL_PAINTED)
        page.evaluate(WATCH_CLICKS)
        on_bands = click_times(page)
        page.get_by_label("Single tensors").check()
        return f"loads in {seconds:.2f} s; a click takes {on_bands}, and {click_times(page)} on single tensors"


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
                f"and {mib} MiB; the page has {page.stat().st_size / 1e6:.2f} MB, and {times_of(page)}",
                flush=True,
            )


if __name__ == "__main__":
    main()
