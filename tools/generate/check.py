#!/usr/bin/env python3
"""Compares `analyze --format json`, on standard input, with `memprof-generate --expected`."""

import json
import sys
from pathlib import Path
from typing import Any

Trace = dict[str, Any]


def differences(expected: Trace, found: Trace) -> list[str]:
    wrong = []
    # The weights are older than the recording, which a snapshot's answer points out.
    if found["status"] != "complete" or set(found["problems"]) - {"history_incomplete"}:
        wrong.append(f"is {found['status']}, with problems {found['problems']}")
    if expected["rank"] is not None and found["rank"] not in (None, expected["rank"]):
        wrong.append(f"has rank {found['rank']}, not {expected['rank']}")
    pools = {pool["name"]: pool for pool in found["pools"]}
    for pool in expected["pools"]:
        answer = pools.pop(pool["name"], {})
        wrong += [
            f"{pool['name']}: {key} is {answer.get(key)}, not {value}"
            for key, value in pool.items()
            if answer.get(key) != value
        ]
    return wrong + [f"has an unexpected pool {name}" for name in pools]


def main() -> int:
    if len(sys.argv) != 2:
        sys.exit(f"{__doc__}\nUsage: check.py EXPECTED")
    expected = json.loads(Path(sys.argv[1]).read_text())["traces"]
    found = json.load(sys.stdin)["traces"]
    wrong = [] if len(found) == len(expected) else [f"{len(found)} traces, not {len(expected)}"]
    for trace in expected:
        file = trace["file"]
        matches = [each for each in found if not file or each["path"].endswith("/" + file)]
        lines = differences(trace, matches[0]) if matches else ["is missing"]
        wrong += [f"{file or 'the trace'} {line}" for line in lines]
    print("\n".join(wrong) or f"right: {len(expected)} trace(s)")
    return 1 if wrong else 0


if __name__ == "__main__":
    sys.exit(main())
