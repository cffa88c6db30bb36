"""Tables hold the command line's rows, and pandas, Polars, DuckDB and PyArrow read them."""

import csv
import gc
import gzip
import io
import itertools
import pickle

import duckdb
import memprof_gpu as mp
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

SNAPSHOT = "snapshot/protocol4.pickle.gz"  # It has addresses beyond 2**63.
XPLANE = "xplane/threads.xplane.pb"
KINETO = "kineto/cycle_2.pt.trace.json.gz"


def as_csv_cell(name, value):
    if name in ("address", "stream") and value is not None:
        return hex(value)
    return "" if value is None else str(value)


@pytest.mark.parametrize("trace", [SNAPSHOT, XPLANE, KINETO])
@pytest.mark.parametrize(
    ("command", "options", "flags"),
    [
        ("blocks", {}, ""),
        ("blocks", {"min_size": 250, "max_size": "1MiB", "sort": "lifetime", "top": 3}, "--min-size 250 --max-size 1MiB --sort lifetime --top 3"),
        ("blocks", {"name": "a", "sort": "time"}, "--name a --sort time"),
        ("live", {"by": "op"}, "--by op"),
        ("live", {"blocks": True}, "--blocks"),
        ("live", {"at": "end", "top": 1}, "--at end --top 1"),
        ("live", {"at": "2ms"}, "--at 2ms"),
        ("live", {"at": "oom"}, "--at oom"),
        ("timeline", {"samples": 7, "min_size": 250}, "--samples 7 --min-size 250"),
        ("timeline", {"samples": None}, "--all"),
        ("timeline", {"curve": "peak-allocated"}, "--curve peak-allocated"),
        ("sites", {"by_freer": True}, "--by-freer"),
        ("sites", {"reserved": True}, "--reserved"),
    ],
)  # fmt: skip
def test_the_rows_are_the_command_lines(cli, data, trace, command, options, flags):
    table = getattr(mp, command)(data / trace, **options)
    expected = csv.DictReader(io.StringIO(cli(command, data / trace, *flags.split(), "--format", "csv")))
    assert table.columns == expected.fieldnames
    assert [{name: as_csv_cell(name, value) for name, value in row.items()} for row in table] == list(expected)

    arrow = pa.table(table)
    arrow.validate(full=True)
    assert arrow.to_pylist() == list(table)


def test_an_analysis_has_a_row_for_each_pool(data):
    found = mp.analyze([data / SNAPSHOT, data / XPLANE])
    rows = pa.table(found.table()).to_pylist()
    assert [(row["pool"], row["peak_bytes"], row["fragmentation_at_peak"]) for row in rows] == [
        (pool.name, pool.peak_bytes, pool.fragmentation_at_peak) for pool in found.pools
    ]


def test_events_are_those_of_the_snapshot(data):
    actions = {"free_completed": "free", "segment_map": "reserve", "segment_unmap": "release"}
    first, _, third = pickle.loads(gzip.decompress((data / SNAPSHOT).read_bytes()))["device_traces"]
    # On the first device each free completes at once, and is then one event.
    recorded = [event for event in first if event["action"] not in ("snapshot", "free_requested")] + third
    assert [
        (row["time_ns"], row["action"], row["address"], row["bytes"] or row["requested_bytes"], row["stream"] or 0)
        for row in mp.events(data / SNAPSHOT)
    ] == [
        (1000 * each["time_us"], actions.get(each["action"], each["action"]), each.get("addr"), each["size"], each["stream"])
        for each in recorded
    ]  # fmt: skip


@pytest.mark.parametrize("trace", [SNAPSHOT, XPLANE, KINETO, "paddle/v3_eager.paddle_trace.pb.gz", "megengine/cnn"])
def test_events_add_up_to_the_analysis(data, trace):
    events = list(mp.events(data / trace))
    for pool in mp.analyze(data / trace).pools:
        own = [event for event in events if event["pool"] == pool.name]
        actions = [event["action"] for event in own]
        assert (actions.count("alloc"), actions.count("free"), actions.count("oom")) == (
            pool.allocs,
            pool.frees,
            pool.ooms,
        )
        assert max(pool.start_bytes, *(event["live_bytes"] for event in own)) == pool.peak_bytes
        assert own[-1]["live_bytes"] == pool.end_bytes
        assert all(a["time_ns"] <= b["time_ns"] for a, b in itertools.pairwise(own))


def test_a_window_keeps_the_events_in_it(data):
    events = list(mp.events(data / SNAPSHOT))
    since, until = events[10]["time_ns"], events[30]["time_ns"]
    assert list(mp.events(data / SNAPSHOT, since=since, until=until)) == events[10:31]


@pytest.mark.parametrize("query", [mp.events, mp.blocks, mp.timeline, mp.live, mp.sites])
def test_each_library_reads_the_same_rows(data, query, tmp_path):
    table = query([data / SNAPSHOT, data / XPLANE])
    rows = list(table)
    assert len(rows) > 1

    assert pl.DataFrame(table).to_dicts() == rows
    assert duckdb.sql('SELECT * FROM "table"').fetchall() == [tuple(row.values()) for row in rows]
    assert pa.Table.from_pandas(pa.table(table).to_pandas(types_mapper=pd.ArrowDtype)).to_pylist() == rows
    frame = pd.DataFrame.from_arrow(table)
    assert list(frame.columns) == table.columns
    assert frame["pool"].tolist() == [row["pool"] for row in rows]
    pq.write_table(pa.table(table), tmp_path / "rows.parquet")
    assert pq.read_table(tmp_path / "rows.parquet").to_pylist() == rows


def test_an_empty_table_keeps_its_columns(data):
    table = mp.live(data / XPLANE, at="oom", blocks=True)
    assert pa.table(table).schema == pa.table(mp.blocks(data / XPLANE)).schema
    assert pd.DataFrame.from_arrow(table).shape == pl.DataFrame(table).shape == (0, len(table.columns))
    assert duckdb.sql('SELECT count(*) FROM "table"').fetchall() == [(0,)]
    assert "records no failed allocation" in repr(table)


def test_a_long_table_comes_in_batches(generate, tmp_path):
    generate(tmp_path / "long.pickle", "--form", "snapshot", "--events", 1_100_000)
    [pool] = mp.analyze(tmp_path / "long.pickle").pools
    events = mp.events(tmp_path / "long.pickle")
    arrow = pa.table(events)
    arrow.validate(full=True)
    first, second = arrow.to_batches()
    assert second.slice(0, 1000).to_pylist() == [events[len(first) + row] for row in range(1000)]
    query = "SELECT count(*) FILTER (action = 'alloc'), max(live_bytes) FROM events"
    assert duckdb.sql(query).fetchall() == [(pool.allocs, pool.peak_bytes)]


def test_one_column_outlives_everything_else(data):
    expected = [row["site"] for row in mp.blocks(data / XPLANE)]
    column = pl.DataFrame(mp.blocks(data / XPLANE))["site"]
    same = pa.table(mp.blocks(data / XPLANE))["site"]
    gc.collect()
    mp.events(data / KINETO)  # It would reuse freed memory.
    assert column.to_list() == same.to_pylist() == expected


def test_invalid_utf8_is_repaired(snapshot_of):
    contents = pickle.dumps(snapshot_of("café<A", "café<B")).replace(b"<A", b"<\xff").replace(b"<B", b"<\xfe")
    frame = pd.DataFrame.from_arrow(mp.blocks(contents))
    assert frame["site"].tolist() == ["train.py:7 café<\ufffd"] * 2


def test_rows_are_indexed_as_in_a_list(snapshot_of):
    table = mp.events(snapshot_of("f", "g"))
    assert table[-1] == table[1] != table[0]
    with pytest.raises(IndexError):
        table[2]
