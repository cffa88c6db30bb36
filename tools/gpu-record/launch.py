"""Runs a case in a process of its own, and collects what it leaves."""

import contextlib
import json
import os
import platform
import signal
import subprocess
import sys
import zlib
from pathlib import Path

from archive import Archive
from card import Card
from cases import Case
from neutral import neutral, neutral_file
from truth import TRUTH_FILE, write_truth

OUTPUT_FILE = "output.log"
OUTPUT_LIMIT = 256 << 10
ALLOCATOR_VARIABLES = (
    "PYTORCH_ALLOC_CONF",
    "PYTORCH_CUDA_ALLOC_CONF",
    "PYTORCH_NO_CUDA_MEMORY_CACHING",
    "XLA_CLIENT_",
    "XLA_PYTHON_CLIENT_",
)


def settings_of(case: Case, card: Card | None) -> dict[str, str]:
    if case.framework == "torch":
        return {"PYTORCH_CUDA_ALLOC_CONF": case.allocator} if case.allocator else {}
    # The autotuner's scratch memory would set the allocator's peak, which cannot be reset.
    flags = f"{os.environ.get('XLA_FLAGS', '')} --xla_gpu_autotune_level=0".strip()
    return {"XLA_FLAGS": flags} | ({} if card else {"JAX_PLATFORMS": "cpu"})


def run(case: Case, card: Card | None, folder: Path, seconds: float) -> str | None:
    """Returns why the case failed, if it did. Without a card, the device must be a stand-in."""
    settings = settings_of(case, card)
    facts = {
        "case": case.name,
        "recorded_on": "unproven" if card else "stand-in",
        "card": card and {"name": card.name, "driver": card.driver, "total_mib": card.total_mib},
        "python": platform.python_version(),
        "settings": settings,
    }
    folder.mkdir()
    write_truth(folder / TRUTH_FILE, facts)
    environment = {name: value for name, value in os.environ.items() if not name.startswith(ALLOCATOR_VARIABLES)}
    environment["TMPDIR"] = str(folder)
    if card:
        # CUDA may number cards differently, and must use the one that was found idle.
        environment["CUDA_VISIBLE_DEVICES"] = card.uuid

    with (folder / OUTPUT_FILE).open("wb") as output:
        process = subprocess.Popen(
            [sys.executable, "-u", "-X", "faulthandler", Path(__file__).with_name("one_case.py"), case.name],
            cwd=folder,
            env=environment | settings,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
    try:
        code = process.wait(seconds)
    except subprocess.TimeoutExpired:
        return f"stopped after {seconds:.0f} s"
    finally:
        # The whole group, since a case may have started a process that holds the card.
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
    if code == 0:
        return None
    return json.loads((folder / TRUTH_FILE).read_text()).get("error", f"ended with status {code}")


def output_of(folder: Path) -> bytes:
    return neutral((folder / OUTPUT_FILE).read_bytes(), folder.parent)[-OUTPUT_LIMIT:]


def collect(folder: Path, error: str | None, archive: Archive) -> str | None:
    """Returns the case's final error. A failed case's recordings are kept too, as they show what went wrong."""
    recordings = {}
    for path in sorted(folder.glob("*.gz")):
        try:
            recordings[path.name] = neutral_file(path, folder.parent)
        except (EOFError, OSError, zlib.error):
            error = error or f"{path.name} is damaged"
    if not archive.has_room_for(recordings):
        recordings, error = {}, error or "the archive has no room for its recordings"

    truth = folder / TRUTH_FILE
    facts = json.loads(truth.read_text())
    write_truth(truth, {"passed": error is None, **facts, "error": error, "recordings": list(recordings)})
    notes = {truth.name: neutral_file(truth, folder.parent), OUTPUT_FILE: output_of(folder)}
    archive.add(folder.name, recordings | notes)
    return error
