"""Another process on the card: torch_neighbour.py BYTES. It holds them until its input is closed."""

import sys

from torch_device import allocate

if __name__ == "__main__":
    held = allocate(int(sys.argv[1]))
    print(held.nbytes, flush=True)
    sys.stdin.read()
