"""What the framework itself says of a recording, and what was checked about it."""

import json
import traceback
from pathlib import Path
from typing import Any

TRUTH_FILE = Path("truth.json")


class NotAsPlanned(Exception):
    """A case did not provoke what it is meant to show."""


class Truth:
    """The truth file in the current folder. Each fact is saved at once, since the process may be killed."""

    def __init__(self) -> None:
        self.facts: dict[str, Any] = json.loads(TRUTH_FILE.read_text())

    @property
    def on_gpu(self) -> bool:
        return self.facts["recorded_on"] == "gpu"

    def state(self, **facts: Any) -> None:
        self.facts.update(facts)
        write_truth(TRUTH_FILE, self.facts)

    def append(self, key: str, item: Any) -> None:
        self.state(**{key: [*self.facts.get(key, []), item]})

    def require(self, holds: object, claim: str) -> None:
        if not holds:
            raise NotAsPlanned(f"not true: {claim}")
        self.append("checked", claim)

    def settle_device(self, is_gpu: bool) -> None:
        """The only way to the mark "gpu". `is_gpu` says that a CUDA device worked out a right answer."""
        if self.facts["recorded_on"] == "stand-in":
            # Nobody has asked whether a real card is in use.
            self.require(not is_gpu, "the device is no real GPU")
        else:
            self.require(is_gpu, "the device is a GPU that runs kernels")
            self.state(recorded_on="gpu")

    def add_failure(self, error: Exception, **facts: Any) -> None:
        """Also prints the error, so that the case's output is a job's log with a real failure in it."""
        traceback.print_exception(error)
        self.append("failures", {"exception": type(error).__name__, "message": str(error), **facts})


def write_truth(path: Path, facts: dict[str, Any]) -> None:
    draft = path.with_suffix(".draft")
    draft.write_text(json.dumps(facts, indent=1) + "\n")
    draft.replace(path)
