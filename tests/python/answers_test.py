"""Each query gives the command line's answer, in records that have the types that they declare."""

import dataclasses
import json
import pickle
import types
import typing
from collections.abc import Sequence

import memprof_gpu as mp
import pytest

# The command, its paths, its keyword arguments, and the same as flags.
CASES = [
    ("analyze", "{dumps}", {}, ""),
    ("analyze", "{dumps}", {"each": True, "top": 1, "rank": [1, 5]}, "--each --top 1 --rank 1 --rank 5"),
    ("analyze", "{dumps}", {"rank": "worst", "by": "stack", "capacity": "40GiB"}, "--rank worst --by stack --capacity 40GiB"),
    ("analyze", "{dumps}", {"rank": range(2, 5), "since": "1s", "until": "2s"}, "--rank 2-4 --from 1s --until 2s"),
    ("analyze", "{dumps}", {"shard": (1, 3), "world_size": 8}, "--shard 1/3 --world-size 8"),
    ("analyze", "{dumps}/rank1.pickle", {"rank_pattern": r"k(\d)", "framework_path": "optim*"}, r"--rank-pattern k(\d) --framework-path optim*"),
    ("analyze", "{data}/snapshot/protocol4.pickle.gz", {"step": range(3, 6), "pool": "*:0"}, "--step 3-5 --pool *:0"),
    ("analyze", "{data}/xplane/mlp_steps.xplane.pb", {"by": "shape", "threads": 1, "chunk_events": 7}, "--by shape"),
    ("analyze", "{data}/kineto/cycle_2.pt.trace.json.gz", {"gpu_only": True}, "--gpu-only"),
    ("analyze", "{data}/paddle/constructed_gpu.paddle_trace.json.gz", {"backend": "cpu", "memory_limit": "1GiB"}, ""),
    ("analyze", "{data}/megengine/cnn", {}, ""),
    ("analyze", "{data}/hlo/steps.xplane.pb.gz", {"module": "*"}, "--module *"),
    ("analyze", "{data}/tensorflow/mlp_unknown_batch.meta.gz", {"batch_size": 32, "machine": "gpu-ops=5"}, "--batch-size 32 --machine gpu-ops=5"),
    ("oom", "{dumps}", {"capacity": 40 << 30}, "--capacity 40GiB"),
    ("oom", "{data}/kineto/oom.pt.trace.json.gz", {"by": "op", "top": 0}, "--by op --top 0"),
    ("growth", "{dumps}", {}, ""),
    ("growth", "{data}/xplane/mlp_eager.xplane.pb", {"by": "file"}, "--by file"),
    ("whatif", "{dumps}/rank5.pickle", {}, ""),
    ("whatif", "{dumps}/rank0.pickle", {"allocator": "expandable_segments:True"}, "--allocator expandable_segments:True"),
    ("analyze", "{data}/training/ddp.pickle.gz", {"by": "layer", "category": "activations"}, "--by layer --category activations"),
    ("predict", "{data}/training/batch_4.pickle.gz", {"vary": "batch=4", "to": 8, "recompute": "all"}, "--vary batch=4 --to 8 --recompute all"),
    ("predict", "{data}/training/ddp.pickle.gz", {"fully_shard": 8, "capacity": "4GiB", "headroom": 0}, "--fully-shard 8 --capacity 4GiB --headroom 0"),
    ("advise", "{data}/training/ddp.pickle.gz", {"capacity": "600MiB", "batch": 8}, "--capacity 600MiB --batch 8"),
    ("ranks", "{dumps}", {}, ""),
    ("ranks", "{dumps}", {"group_size": 4, "min_excess": "1%"}, "--group-size 4 --min-excess 1%"),
    ("ranks", "{dumps}", {"group_stride": 2, "min_excess": 10 << 30}, "--group-stride 2 --min-excess 10GiB"),
    ("diff", "{dumps}/rank4.pickle {dumps}/rank5.pickle", {}, ""),
    ("diff", "{dumps} {dumps}", {"rank": 4, "new_rank": 5, "by": "file"}, "--rank 4 --new-rank 5 --by file"),
    ("check", "{dumps}", {"max_peak": "32GiB"}, "--max-peak 32GiB"),
    ("check", "{dumps}/rank5.pickle", {"baseline": "{dumps}/rank4.pickle", "max_increase": "2%"}, "--baseline {dumps}/rank4.pickle --max-increase 2%"),
    ("modules", "{data}/hlo/steps.xplane.pb.gz", {"by": "op", "top": 3}, "--by op --top 3"),
    ("cost", "{data}/tensorflow/conv_train.meta.gz", {"verbose": True}, "--verbose"),
    ("plan", "{data}/megengine/cnn", {"operators": True}, "--operators"),
]  # fmt: skip

# Where the JSON of the command line has all rows, Python's has those of the text.
DEFAULT_TOPS = {"oom": 5, "ranks": 4, "diff": 10, "check": 5, "modules": 10, "plan": 10}


def has_type(value, kind):
    origin, arguments = typing.get_origin(kind), typing.get_args(kind)
    if origin in (types.UnionType, typing.Union):
        return any(has_type(value, each) for each in arguments)
    if origin is typing.Literal:
        return value in arguments
    if origin in (list, Sequence):
        return type(value) is list and all(has_type(each, arguments[0]) for each in value)
    if origin is dict:
        return all(has_type(key, arguments[0]) and has_type(each, arguments[1]) for key, each in value.items())
    if dataclasses.is_dataclass(kind):
        fields = dataclasses.fields(kind)
        return type(value) is kind and all(has_type(getattr(value, each.name), each.type) for each in fields)
    return type(value) is kind or (kind is float and type(value) is int)


@pytest.mark.parametrize(("command", "paths", "options", "flags"), CASES)
def test_the_answer_is_the_command_lines(cli, data, dumps, command, paths, options, flags):
    def filled(text):
        return text.format(data=data, dumps=dumps) if isinstance(text, str) else text

    paths, flags = [filled(path) for path in paths.split()], [filled(flag) for flag in flags.split()]
    found = getattr(mp, command)(*paths, **{name: filled(value) for name, value in options.items()})

    assert f"{found}\n" == cli(command, *paths, *flags, "--format", "text")
    if "--top" in flags:
        del flags[flags.index("--top") : flags.index("--top") + 2]
    flags = [flag for flag in flags if flag != "--each"]
    top = ["--top", options.get("top", DEFAULT_TOPS[command])] if command in DEFAULT_TOPS else []
    expected = cli(command, *paths, *flags, *top, "--format", "json")
    assert found.to_json() == expected
    assert dataclasses.asdict(found) == json.loads(expected)
    assert has_type(found, type(found))


def test_the_report_is_the_command_lines(cli, dumps, tmp_path):
    mp.report(dumps, samples=64, stacks=2).save(tmp_path / "job.html")
    assert (tmp_path / "job.html").read_text("utf-8") == cli("report", dumps, "--samples", 64, "--stacks", 2)
    old, new = dumps / "rank4.pickle", dumps / "rank5.pickle"
    change = mp.report(new, baseline=old)
    assert change.html == cli("diff", old, new, "--format", "html")
    assert [each.traces[0].rank for each in change.inputs] == [4, 5]
    assert mp.report(mp.InMemory(str(new), new.read_bytes())).html == cli("report", new)
    assert mp.report(mp.analyze(dumps)).inputs[0].traces == mp.report(dumps).inputs[0].traces


def test_a_key_that_the_json_lacks_is_none(data):
    graph = data / "tensorflow/conv_train.meta.gz"
    assert mp.cost(graph).pools[0].nodes is None
    assert {node.outputs for node in mp.cost(graph, per_node=True).pools[0].nodes} == {None}
    assert mp.plan(data / "megengine/cnn").pools[0].operators is None


@pytest.mark.parametrize(
    ("options", "flags"),
    [
        ({"to": "perfetto", "samples": None, "min_size": "1MiB"}, "--all --min-size 1MiB"),
        ({"to": "folded", "at": "oom"}, "--at oom"),
        ({"to": "snapshot", "since": "1s"}, "--from 1s"),
        ({"to": "xprof", "samples": 5}, "--samples 5"),
    ],
)
def test_an_export_is_the_command_lines(cli, dumps, tmp_path, options, flags):
    read = mp.export(dumps, tmp_path / "python", rank=5, **options)
    cli("export", dumps, "--rank", 5, "--to", options["to"], *flags.split(), "-o", tmp_path / "program")
    assert (tmp_path / "python").read_bytes() == (tmp_path / "program").read_bytes()
    assert [trace.rank for trace in read.traces] == [5]


def test_a_pack_answers_as_its_trace(dumps, tmp_path):
    assert len(mp.pack(dumps, tmp_path / "packs").traces) == 8
    assert mp.analyze(tmp_path / "packs").pools == mp.analyze(dumps).pools
    held = mp.InMemory("rank5", (dumps / "rank5.pickle").read_bytes())
    mp.pack(held, tmp_path / "one.mempack")
    assert mp.oom(tmp_path / "one.mempack").findings[0].kind == "full"


def test_an_export_or_a_pack_never_replaces_a_recording(dumps, tmp_path):
    kept = tmp_path / "kept.pickle"
    kept.write_bytes(before := (dumps / "rank0.pickle").read_bytes())
    for write in (lambda: mp.export(dumps / "rank1.pickle", kept, to="snapshot"), lambda: mp.pack(kept, kept)):
        with pytest.raises(mp.UsageError):
            write()
    assert kept.read_bytes() == before


def test_advice_can_be_followed(cli, dumps):
    found = mp.oom(dumps)
    assert (found.findings[0].kind, found.findings[0].rank) == ("full", 5)
    assert found.findings[0].figures["requested_bytes"] == found.ooms[0].requested_bytes
    [further] = [advice for advice in found.advice if advice.kind == "see_growth"]
    assert "leaks 256.0 MiB a step" in cli(*further.command)


def test_the_plans_in_a_saved_result_become_records(data):
    found = mp.merge(data / "results/schema1.json.gz")
    assert dataclasses.asdict(found) == json.loads(found.to_json())
    assert has_type(found, mp.Analysis)


def test_records_lead_to_the_leak(dumps):
    [failure] = mp.oom(dumps).ooms
    assert (failure.rank, failure.verdict, failure.stack[0].function) == (5, "full", "attention")
    assert [(odd.rank, odd.sites[0].site) for odd in mp.ranks(dumps).outliers] == [(5, "metrics.py:17 log_samples")]
    assert mp.growth(dumps).leaks[0].bytes_per_step == 256 << 20


def test_a_check_is_true_only_if_it_passed(dumps):
    assert mp.check(dumps, max_peak="30GiB", rank="0-4")
    assert not mp.check(dumps, max_peak="29GiB", rank="0-4")
    died = mp.check(dumps, max_peak="80GiB")
    assert (died.verdict, died.pools[0].rank, died.pools[0].ended_by_oom) == ("failed", 5, True)
    with pytest.warns(mp.IncompleteWarning):
        inconclusive = mp.check(dumps, max_peak="39GiB", rank="6-8")
    assert inconclusive.verdict == "inconclusive"
    assert not inconclusive


def test_a_result_stands_in_for_its_traces(cli, dumps, tmp_path):
    found = mp.analyze(dumps, top=1)
    assert mp.ranks(found) == mp.ranks(dumps)
    assert mp.diff(found, dumps) == mp.diff(dumps, dumps)
    found.save(tmp_path / "job.json")
    assert cli("ranks", tmp_path / "job.json") == cli("ranks", dumps) != ""


def test_shards_merge_into_the_whole(dumps):
    parts = [mp.analyze(dumps, shard=(index, 3)) for index in range(3)]
    assert mp.merge(parts).traces == mp.analyze(dumps).traces
    with pytest.warns(mp.IncompleteWarning, match="2 of 3 shards"):
        mp.merge(parts[:2])


def test_a_result_survives_pickling(dumps):
    found = mp.oom(dumps)
    copy = pickle.loads(pickle.dumps(found))
    assert (copy, str(copy), copy.to_json()) == (found, str(found), found.to_json())


def test_notes_are_kept(dumps, tmp_path):
    (tmp_path / "notes.txt").write_text("no trace")
    assert mp.analyze([dumps, tmp_path]).notes == ["passed over 1 file that is not a trace"]


def test_the_version_is_the_programs(cli):
    assert cli("--version").split()[1] == mp.__version__
