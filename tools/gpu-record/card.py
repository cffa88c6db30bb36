"""The GPU as nvidia-smi sees it. Asking opens no context, so it takes nothing from a card in use."""

import os
import subprocess
import time
from dataclasses import dataclass

# Less than any CUDA context takes. Memory is the sign of use, as a container hides others' processes.
IDLE_MIB = 100
RELEASE_SECONDS = 10


class NoCard(Exception):
    """There is no GPU that may be filled."""


@dataclass(frozen=True)
class Card:
    uuid: str
    name: str
    driver: str
    total_mib: int
    used_mib: int


def first_visible_card() -> Card:
    which = os.environ.get("CUDA_VISIBLE_DEVICES", "0").partition(",")[0]
    if not which:
        raise NoCard("no GPU: CUDA_VISIBLE_DEVICES is empty")
    query = "--query-gpu=uuid,name,driver_version,memory.total,memory.used"
    command = ["nvidia-smi", f"--id={which}", query, "--format=csv,noheader,nounits"]
    try:
        answer = subprocess.run(command, capture_output=True, text=True, timeout=20, check=False)
    except (OSError, subprocess.TimeoutExpired) as error:
        raise NoCard(f"no GPU: {error}") from error
    try:
        uuid, name, driver, total, used = answer.stdout.strip().split(", ")
        return Card(uuid, name, driver, int(total), int(used))
    except ValueError:
        raise NoCard(f"no GPU of known state: nvidia-smi says {(answer.stdout + answer.stderr).strip()!r}") from None


def idle_card() -> Card:
    """Waits a little, because the driver takes a moment to reclaim the last case's memory."""
    deadline = time.monotonic() + RELEASE_SECONDS
    while (card := first_visible_card()).used_mib > IDLE_MIB:
        if time.monotonic() > deadline:
            raise NoCard(f"other processes use {card.used_mib} MiB of the {card.name}, so it is left alone")
        time.sleep(0.5)
    return card
