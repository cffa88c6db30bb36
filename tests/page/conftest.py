"""Opens reports in headless Chromium. MEMPROF_BIN is the folder of the programs."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

ROOT = Path(__file__).resolve().parents[2]
BIN = Path(os.environ.get("MEMPROF_BIN", ROOT / "build/bin"))


@pytest.fixture(scope="session")
def browser():
    with sync_playwright() as playwright:
        # Without a Chromium of the system's, Playwright looks for its own.
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture(scope="session")
def data():
    return ROOT / "tests/data"


@pytest.fixture(scope="session")
def run():
    def run_program(program, *arguments):
        return subprocess.run([BIN / program, *map(str, arguments)], capture_output=True, text=True, check=False)

    return run_program


@pytest.fixture(scope="session")
def died_job(tmp_path_factory):
    """Eight ranks, of which rank 5 leaks and runs out."""
    folder = tmp_path_factory.mktemp("dumps")
    subprocess.run([sys.executable, ROOT / "tools/generate/died_job.py", folder], check=True, capture_output=True)
    return folder


@pytest.fixture
def complaints():
    """Whatever a page logs, throws, asks or requests. A test that expects some must clear them."""
    found = []
    yield found
    assert found == []


@pytest.fixture
def open_file(browser, complaints):
    contexts = []

    def open_page(path, **settings):
        contexts.append(browser.new_context(**{"viewport": {"width": 1280, "height": 800}, "offline": True, **settings}))
        page = contexts[-1].new_page()
        page.on("console", lambda message: complaints.append(message.text))
        page.on("pageerror", lambda error: complaints.append(str(error)))
        page.on("dialog", lambda dialog: (complaints.append(dialog.message), dialog.dismiss()))
        page.on("request", lambda request: request.url.partition("#")[0] == path.as_uri() or complaints.append(request.url))
        page.goto(path.as_uri())
        page.wait_for_selector("main[aria-busy=false], [role=alert]")
        page.evaluate("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")
        return page

    yield open_page
    for context in contexts:
        context.close()


@pytest.fixture
def open_report(run, open_file, tmp_path):
    def make_and_open(*arguments, command="report", exit_code=0, **settings):
        made = run("memprof-gpu", command, *arguments, "-o", tmp_path / "report.html")
        assert made.returncode == exit_code, made.stderr
        return open_file(tmp_path / "report.html", **settings)

    return make_and_open
