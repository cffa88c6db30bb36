"""Takes this machine's folders and host name out of recordings.

Each replacement is as long as what it replaces. Pickles and nested protobuf messages therefore stay
valid without being decoded, and every other byte remains the framework's own.
"""

import gzip
import os
import re
import socket
import sys
from pathlib import Path

SAME_EVERYWHERE = {"/", "/usr", "/usr/local", "/tmp"}


def folder_labels(scratch: Path) -> dict[bytes, bytes]:
    prefixes = (sys.prefix, sys.base_prefix)
    folders = {
        str(Path.home()): "/home",
        # The product tells libraries from a user's code by the last part of these paths.
        **{os.path.dirname(entry): "/lib" for entry in sys.path[1:] if not entry.startswith(prefixes)},
        **dict.fromkeys(prefixes, "/python"),
        str(Path(__file__).parent): "/job",
        str(scratch): "/out",
    }
    return {
        os.fsencode(spelling): label.encode()
        for folder, label in folders.items()
        for spelling in (os.path.abspath(folder), os.path.realpath(folder))
        if spelling not in SAME_EVERYWHERE
    }


def padded(label: bytes, original: bytes) -> bytes:
    return label.ljust(len(original), b"_")[: len(original)]


def neutral(data: bytes, scratch: Path) -> bytes:
    labels = folder_labels(scratch)
    longest_first = b"|".join(map(re.escape, sorted(labels, key=len, reverse=True)))
    data = re.sub(b"(?:%b)(?=/)" % longest_first, lambda found: padded(labels[found[0]], found[0]), data)
    # A short name could match anything, so it is replaced only in XPlane's and Kineto's fields for it.
    host = socket.gethostname().encode()
    for before in (bytes([0x22, len(host)]), b'"host_name": "'):
        data = data.replace(before + host, before + padded(b"host", host))
    return data


def neutral_file(path: Path, scratch: Path) -> bytes:
    if path.suffix != ".gz":
        return neutral(path.read_bytes(), scratch)
    return gzip.compress(neutral(gzip.decompress(path.read_bytes()), scratch), compresslevel=6, mtime=0)
