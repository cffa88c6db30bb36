"""Times two commands in turn, as whole processes. Usage: compare.py 'OURS' 'PEER' [RUNS]"""

import os
import shlex
import statistics
import subprocess
import sys
import time


def measure(command: str) -> tuple[float, int]:
    """Wall seconds, and peak resident MiB."""
    start = time.perf_counter()
    child = subprocess.Popen(shlex.split(command), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    if status:
        sys.exit(f"failed: {command}")
    return time.perf_counter() - start, usage.ru_maxrss >> 10


def main() -> None:
    if len(sys.argv) not in (3, 4):
        sys.exit(__doc__)
    pairs = [(measure(sys.argv[1]), measure(sys.argv[2])) for _ in range(int(sys.argv[3]) if sys.argv[3:] else 3)]
    for name, runs in zip(("ours", "peer"), zip(*pairs)):
        print(f"{name}: {statistics.median(run[0] for run in runs):.2f} s, {max(run[1] for run in runs)} MiB")
    print(f"ratio: {statistics.median(peer[0] / ours[0] for ours, peer in pairs):.1f}")


if __name__ == "__main__":
    main()
