"""The questions. Each has the name, the arguments and the answer of a command."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, Literal

from . import _dask, _results
from ._call import Call, inputs_of
from ._errors import UsageError
from ._options import CommonOptions, Options, Path, Size, Time, count, settled, text
from ._report import Report
from ._results import R, ask_for
from ._sources import Sources
from ._table import Table
from .records import Category, Grouping, Input

if TYPE_CHECKING:
    from typing_extensions import Unpack

Moment = Literal["peak", "oom", "end"] | Time


def _result(kind: type[R], name: str, sources: Sources, options: Mapping[str, Any], /, **flags: object) -> R:
    call = Call(options)
    return ask_for(kind, call, name, call.job(sources), flags)


def _table(name: str, sources: Sources, options: Options, /, **flags: object) -> Table:
    call = Call(options)
    table = call.ask(name, call.job(sources), flags, lambda answer: Table(answer, call.notes()))
    call.review(table.input)
    return table


def _file(name: str, sources: Sources, output: Path, options: Options, /, **flags: object) -> Input:
    call, target = Call(options), text("output", output)
    if not target:
        raise UsageError("output is empty")
    # With a folder in front, `-` is a file's name too.
    (read,) = call.ask(name, call.job(sources), flags, inputs_of, output=os.fsencode(os.path.join(".", target)))
    call.review(read)
    return read


def analyze(
    sources: Sources,
    *,
    by: Grouping = "site",
    category: Category | None = None,
    top: int = 10,
    each: bool = False,
    client: object | None = None,
    shards: int | None = None,
    **options: Unpack[Options],
) -> _results.Analysis:
    """Each pool's start, peak and end, and what holds the peak.

    `top` and `each` only shape the text. With a Dask `client`, its workers read the files, in `shards` tasks.
    """
    if client is None:
        if shards is not None:
            raise UsageError("shards needs a client; to read one part here, give shard=(index, count)")
        return _result(_results.Analysis, "analyze", sources, options, by=by, category=category, top=top, each=each)

    given, flags = settled(options), {"top": count("top", top), "each": each, "hide_shards": True}
    parts, notes, origin = _dask.analyze_shards(client, sources, {"by": by, "category": category}, shards, given)
    joining = Call({"strict": given.get("strict")})
    joining.origin = origin
    merged = ask_for(_results.Analysis, joining, "merge", joining.job(parts), flags)
    merged.notes[:0] = notes
    _dask.refuse_unmatched(merged, given)
    return merged


def merge(results: Sources, *, top: int = 10, each: bool = False, **options: Unpack[CommonOptions]) -> _results.Analysis:
    """Joins results of `analyze`, or their files, such as those of a job's shards."""
    given = settled(options, CommonOptions.__annotations__)
    return _result(_results.Analysis, "merge", results, given, top=top, each=each)


def oom(
    sources: Sources, *, by: Grouping = "site", category: Category | None = None, top: int = 5, **options: Unpack[Options]
) -> _results.OomDiagnosis:
    """Why each allocation failed, and what to try."""
    return _result(_results.OomDiagnosis, "oom", sources, options, by=by, category=category, top=top)


def growth(
    sources: Sources, *, by: Grouping = "site", category: Category | None = None, top: int = 8, **options: Unpack[Options]
) -> _results.Growth:
    """What leaks, how fast, and when the device will be full. `top` only shapes the text."""
    return _result(_results.Growth, "growth", sources, options, by=by, category=category, top=top)


def whatif(sources: Sources, *, allocator: str | Iterable[str] = (), **options: Unpack[Options]) -> _results.WhatIf:
    """A PyTorch trace replayed under these values of PYTORCH_CUDA_ALLOC_CONF, or else the usual ones."""
    return _result(_results.WhatIf, "whatif", sources, options, allocator=allocator)


def predict(
    runs: Sources,
    *,
    vary: str | None = None,
    to: int | None = None,
    recompute: str | None = None,
    layers: int | None = None,
    optimizer: Literal["sgd", "sgd-momentum", "adamw", "adamw-fused"] | None = None,
    fully_shard: int | None = None,
    autocast: Literal["bf16", "fp16"] | None = None,
    accumulate: int | None = None,
    allocator: str | None = None,
    headroom: Size | None = None,
    **options: Unpack[Options],
) -> _results.Prediction:
    """The peak of a PyTorch run after a change. `vary` is like "batch=2,4", with a value for each run."""
    sizes = {"vary": vary, "to": to, "accumulate": accumulate, "headroom": headroom, "allocator": allocator}
    changes = {"recompute": recompute, "layers": layers, "optimizer": optimizer, "fully_shard": fully_shard}
    return _result(_results.Prediction, "predict", runs, options, autocast=autocast, **sizes, **changes)


def advise(
    sources: Sources, *, batch: int | None = None, headroom: Size | None = None, **options: Unpack[Options]
) -> _results.Advice:
    """The changes that would make a PyTorch run fit `capacity`, least intrusive first."""
    return _result(_results.Advice, "advise", sources, options, batch=batch, headroom=headroom)


def ranks(
    sources: Sources,
    *,
    by: Grouping = "site",
    category: Category | None = None,
    top: int = 4,
    group_size: int | None = None,
    group_stride: int | None = None,
    min_excess: Size | None = None,
    **options: Unpack[Options],
) -> _results.Ranks:
    """Which ranks differ from their peers, and by which sites. `min_excess` may be a share, like "1%"."""
    peers = {"group_size": group_size, "group_stride": group_stride, "min_excess": min_excess}
    return _result(_results.Ranks, "ranks", sources, options, by=by, category=category, top=top, **peers)


def diff(
    old: Sources,
    new: Sources,
    *,
    by: Grouping = "site",
    category: Category | None = None,
    top: int = 10,
    new_module: str | Iterable[str] | None = None,
    new_pool: str | Iterable[str] | None = None,
    new_rank: int | str | Iterable[int] | None = None,
    new_step: int | str | range | None = None,
    **options: Unpack[Options],
) -> _results.Diff:
    """What changed at the peak from one file or job to another, by site."""
    call = Call(options)
    before, after = call.job(old), call.job(new, module=new_module, pool=new_pool, rank=new_rank, step=new_step)
    return ask_for(_results.Diff, call, "diff", after, {"by": by, "category": category, "top": top}, before)


def check(
    sources: Sources,
    *,
    max_peak: Size | None = None,
    baseline: Sources | None = None,
    max_increase: Size | None = None,
    max_leak: Size | None = None,
    max_reserved: Size | None = None,
    max_category: dict[Category, Size] | None = None,
    by: Grouping = "site",
    category: Category | None = None,
    top: int = 5,
    **options: Unpack[Options],
) -> _results.Check:
    """Holds each peak to `max_peak`, or to that of `baseline` and `max_increase`, which may be like "2%".

    `max_leak` is for each step. `max_category` is like `{"activations": "20GiB"}`.
    """
    if max_increase is not None and baseline is None:
        raise UsageError("max_increase needs a baseline")
    call = Call(options)
    flags = {
        "max_peak": max_peak, "max_increase": max_increase, "max_leak": max_leak, "max_reserved": max_reserved,
        "max_category": [f"{name}={size}" for name, size in (max_category or {}).items()],
        "by": by, "category": category, "top": top,
    }  # fmt: skip
    job, before = call.job(sources), None if baseline is None else call.job(baseline)
    return ask_for(_results.Check, call, "check", job, flags, before)


def report(
    sources: Sources,
    *,
    baseline: Sources | None = None,
    samples: int | None = None,
    stacks: int | None = None,
    blocks: int | None = None,
    source: Path | list[Path] | None = None,
    **options: Unpack[Options],
) -> Report:
    """One HTML page of a trace or a job; with a `baseline`, of what changed since that."""
    call, flags = Call(options), {"samples": samples, "stacks": stacks, "blocks": blocks, "source": source}
    job, before = call.job(sources), None if baseline is None else call.job(baseline)
    page = call.ask("report", job, flags, lambda answer: Report(answer, call.notes(), call.origin), before)
    call.review(*page.inputs)
    return page


def events(sources: Sources, **options: Unpack[Options]) -> Table:
    """Every event of each pool, in order, with the bytes that were live after it."""
    return _table("events", sources, options)


def live(
    sources: Sources,
    *,
    at: Moment = "peak",
    blocks: bool = False,
    by: Grouping = "site",
    category: Category | None = None,
    top: int = 0,
    **options: Unpack[Options],
) -> Table:
    """What was live at one moment, by site or block by block."""
    return _table("live", sources, options, at=at, blocks=blocks, by=by, category=category, top=top)


def timeline(
    sources: Sources,
    *,
    samples: int | None = 1000,
    curve: Literal["allocated", "reserved", "peak-allocated", "peak-reserved"] = "allocated",
    min_size: Size = 0,
    **options: Unpack[Options],
) -> Table:
    """Bytes over time. The peak is always among the samples; `samples=None` gives every event."""
    return _table("timeline", sources, options, samples=samples, all=samples is None, curve=curve, min_size=min_size)


def blocks(
    sources: Sources,
    *,
    min_size: Size = 0,
    max_size: Size | None = None,
    name: str = "",
    category: Category | None = None,
    sort: Literal["size", "time", "lifetime"] = "size",
    top: int = 0,
    **options: Unpack[Options],
) -> Table:
    """Allocations paired with their frees. `name` is text that the site or the operator must contain."""
    filters = {"min_size": min_size, "max_size": max_size, "name": name, "category": category}
    return _table("blocks", sources, options, sort=sort, top=top, **filters)


def sites(
    sources: Sources,
    *,
    by: Grouping = "site",
    category: Category | None = None,
    top: int = 0,
    by_freer: bool = False,
    reserved: bool = False,
    **options: Unpack[Options],
) -> Table:
    """Allocations, frees and net growth by site."""
    return _table("sites", sources, options, by=by, category=category, top=top, by_freer=by_freer, reserved=reserved)


def modules(
    sources: Sources, *, by: Grouping = "site", category: Category | None = None, top: int = 10, **options: Unpack[Options]
) -> _results.Modules:
    """The compiler's buffer plan of each JAX or XLA module, largest peak first."""
    return _result(_results.Modules, "modules", sources, options, by=by, category=category, top=top)


def cost(
    sources: Sources, *, per_node: bool = False, verbose: bool = False, **options: Unpack[Options]
) -> _results.Cost:
    """Time by operator type, and on request by node, for a TensorFlow graph."""
    return _result(_results.Cost, "cost", sources, options, per_node=per_node, verbose=verbose)


def plan(
    sources: Sources, *, operators: bool = False, top: int = 10, **options: Unpack[Options]
) -> _results.StaticPlan:
    """A MegEngine static memory plan: its arena, weights and peaks."""
    return _result(_results.StaticPlan, "plan", sources, options, operators=operators, top=top)


def export(
    sources: Sources,
    output: Path,
    *,
    to: Literal[
        "perfetto", "pprof", "folded", "snapshot", "xprof", "tf-timeline", "grappler", "visualdl", "tensorboard"
    ],
    at: Moment | None = None,
    samples: int | None = 1000,
    min_size: Size | None = None,
    max_size: Size | None = None,
    name: str | None = None,
    time_unit: Literal["ns", "us", "ms", "s"] | None = None,
    brief: bool = False,
    **options: Unpack[Options],
) -> Input:
    """Writes memory in another tool's format to `output`, and returns what was read."""
    if not isinstance(to, str):
        raise TypeError(f"to must be text, not {type(to).__name__}")
    # Most formats refuse `--samples`, so its default is not passed on.
    flags = {"samples": None if samples == 1000 else samples, "all": samples is None, "at": at, "brief": brief}
    filters = {"min_size": min_size, "max_size": max_size, "name": name, "time_unit": time_unit}
    return _file("export", sources, output, options, to=to, **flags, **filters)


def pack(sources: Sources, output: Path, **options: Unpack[Options]) -> Input:
    """Saves traces in a form that every query reads much faster. For several, `output` is a folder."""
    return _file("pack", sources, output, options)
