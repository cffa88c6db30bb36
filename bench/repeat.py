"""Makes large traces by repeating real recordings in time.

Each copy differs only in the leading digits of its times and ids, so it is one `join` of fixed parts.
"""

import gzip
import pickle
import re
from collections.abc import Iterator
from pathlib import Path

Field = tuple[int, int | bytes, bytes]  # Its number, its value, and all its bytes.
LOW_BYTES = 6  # Of a varint. They hold 4 s in picoseconds; two more number the copy.
FIRST_COPY = 128
LINK_STATS = (b"id", b"_p", b"_c")


def contents(path: Path) -> bytes:
    stored = path.read_bytes()
    return gzip.decompress(stored) if stored.startswith(b"\x1f\x8b") else stored


def varint(number: int) -> bytes:
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def opening(field: int, length: int) -> bytes:
    return bytes([field << 3 | 2]) + varint(length)


def fields(message: bytes) -> Iterator[Field]:
    at = 0

    def number() -> int:
        nonlocal at
        first = at
        while message[at] >= 128:
            at += 1
        at += 1
        return sum((byte & 127) << 7 * i for i, byte in enumerate(message[first:at]))

    while at < len(message):
        start, key = at, number()
        if key & 7 == 0:
            yield key >> 3, number(), message[start:at]
            continue
        length = number() if key & 7 == 2 else 8
        at += length
        yield key >> 3, message[at - length:at], message[start:at]


def messages(message: bytes, wanted: int) -> list[bytes]:
    return [value for field, value, _ in fields(message) if field == wanted and isinstance(value, bytes)]


def ids_named(plane: bytes, table: int, names: tuple[bytes, ...]) -> set[int | bytes]:
    entries = [messages(entry, 2)[0] for entry in messages(plane, table)]
    return {next(fields(entry))[1] for entry in entries if set(messages(entry, 2)) & set(names)}


def moving(field: int, value: int) -> list[bytes | None]:
    """A varint field, with None where the number of the copy goes."""
    return [bytes([field << 3, *(value >> 7 * i & 127 | 128 for i in range(LOW_BYTES))]), None]


def nested(field: int, parts: list[bytes | None]) -> list[bytes | None]:
    return [opening(field, sum(2 if part is None else len(part) for part in parts)), *parts]


def event_parts(event: bytes, links: set[int | bytes]) -> list[bytes | None]:
    parts: list[bytes | None] = []
    for field, value, whole in fields(event):
        if field == 2 and isinstance(value, int):
            parts += moving(2, value)
            continue
        stat = list(fields(value)) if field == 4 and isinstance(value, bytes) else []
        if len(stat) == 2 and stat[0][1] in links and stat[1][0] in (3, 4) and isinstance(stat[1][1], int):
            parts += nested(4, [stat[0][2], *moving(stat[1][0], stat[1][1])])
        else:
            parts.append(whole)
    return nested(4, parts)


def xplane(source: Path, memory_events: int, target: Path) -> None:
    plane = next(each for each in messages(contents(source), 1) if messages(each, 2) == [b"/host:CPU"])
    links = ids_named(plane, 5, LINK_STATS)
    memory = ids_named(plane, 4, (b"MemoryAllocation", b"MemoryDeallocation"))
    once = sum(next(fields(event))[1] in memory for line in messages(plane, 3) for event in messages(line, 4))
    copies = range(FIRST_COPY, FIRST_COPY - (-memory_events // once))
    lines = []
    for line in messages(plane, 3):
        pieces = [b""]
        for part in (part for event in messages(line, 4) for part in event_parts(event, links)):
            pieces += [b""] if part is None else [pieces.pop() + part]
        head = b"".join(whole for field, _, whole in fields(line) if field != 4)
        length = len(copies) * len(varint(FIRST_COPY).join(pieces))
        lines.append((opening(3, len(head) + length) + head, length, pieces))
    rest = b"".join(whole for field, _, whole in fields(plane) if field != 3)
    name, tables = rest[:rest.index(b"/host:CPU") + 9], rest[rest.index(b"/host:CPU") + 9:]
    with target.open("wb") as out:
        out.write(opening(1, len(rest) + sum(len(head) + length for head, length, _ in lines)) + name)
        for head, _, pieces in lines:
            out.write(head)
            out.writelines(varint(copy).join(pieces) for copy in copies)
        out.write(tables)


def chrome_json(source: Path, records: int, target: Path) -> None:
    """Kineto's or Paddle's, of under a second. Both start each event on a line of its own."""
    head, *events, tail = re.split(rb"(?m)^(?=  \{\n    \"(?:ph|name)\")", contents(source))
    body = b"".join(event for event in events if b'"ph": "M"' not in event)
    first = min(map(int, re.findall(rb'"ts": (\d+)', body)))
    body = re.sub(rb'(?<="ts": )\d+', lambda time: b"\0%06d" % (int(time[0]) - first), body)
    body = re.sub(rb'(?<=_time": ")\d+', lambda time: b"\1%06d" % int(time[0]), body)
    with target.open("wb") as out:
        out.write(head)
        for copy in range(-(-records // body.count(b'"ph"'))):
            out.write(body.replace(b"\0", b"%d" % (first // 10**6 + copy)).replace(b"\1", b"%d" % copy))
        out.writelines([*(event for event in events if b'"ph": "M"' in event), tail])


def snapshot(source: Path, entries: int, target: Path) -> None:
    """Its history must free all that it allocates. It is unpickled, so it must be one that you trust."""
    tree = pickle.loads(contents(source))
    history = max(tree["device_traces"], key=len)
    original = history.copy()
    period = original[-1]["time_us"] - original[0]["time_us"] + 1
    for copy in range(1, -(-entries // len(original))):
        # As in a real dump: a block's events share one list of frames, and contexts are spelled out each time.
        stacks = {id(entry["frames"]): entry["frames"].copy() for entry in original}
        for entry in original:
            history.append(entry | {"time_us": entry["time_us"] + copy * period, "frames": stacks[id(entry["frames"])]})
            if "compile_context" in entry:
                history[-1]["compile_context"] = entry["compile_context"].encode().decode()
    with target.open("wb") as out:
        pickle.dump(tree, out, protocol=4)
