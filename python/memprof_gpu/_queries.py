"""The questions. Each has the name, the arguments and the answer of a command."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Literal

from . import _dask, _native
from ._call import Call
from ._errors import UsageError
from ._options import (
    MAX_COUNT,
    CommonOptions,
    Grouping,
    Options,
    Size,
    Time,
    count,
    settled,
    text,
    texts,
)
from ._report import Report
from ._results import (
    Analysis,
    Check,
    Diff,
    Growth,
    OomDiagnosis,
    Ranks,
    WhatIf,
    result_of,
)
from ._sources import Sources
from ._table import Table

if TYPE_CHECKING:
    from typing_extensions import Unpack


def _optional_text(name: str, value: Size | None) -> str | None:
    return None if value is None else text(name, value)


def _optional_count(name: str, value: int | None) -> int:
    return 0 if value is None else count(name, value, 1)


def analyze(
    sources: Sources,
    *,
    by: Grouping = "site",
    top: int = 10,
    each: bool = False,
    client: object | None = None,
    shards: int | None = None,
    **options: Unpack[Options],
) -> Analysis:
    """Each pool's start, peak and end, and what holds the peak.

    `top` and `each` only shape the text. With a Dask `client`, its workers read the files, in `shards` tasks.
    """
    call, top = Call(options), count("top", top)
    if client is None:
        if shards is not None:
            raise UsageError("shards needs a client; to read one part here, give shard=(index, count)")
        job = call.job(sources)
        return result_of(Analysis, call, call.run(lambda: _native.analyze(job, by, top, bool(each))))
    parts, notes, origin = _dask.analyze_shards(client, sources, by, shards, call.options)
    joining = Call({"strict": call.options.get("strict")})
    joining.origin = origin
    job = joining.job(parts)
    merged = result_of(Analysis, joining, joining.run(lambda: _native.merge(job, top, bool(each), True)), notes)
    _dask.refuse_unmatched(merged, call.options)
    return merged


def merge(results: Sources, *, top: int = 10, each: bool = False, **options: Unpack[CommonOptions]) -> Analysis:
    """Joins results of `analyze`, or their files, such as those of a job's shards."""
    call = Call(settled(options, CommonOptions.__annotations__))
    job = call.job(results)
    return result_of(Analysis, call, call.run(lambda: _native.merge(job, count("top", top), bool(each), False)))


def oom(sources: Sources, *, by: Grouping = "site", top: int = 5, **options: Unpack[Options]) -> OomDiagnosis:
    """Why each allocation failed, and what to try."""
    call = Call(options)
    job = call.job(sources)
    return result_of(OomDiagnosis, call, call.run(lambda: _native.oom(job, by, count("top", top))))


def growth(sources: Sources, *, by: Grouping = "site", top: int = 8, **options: Unpack[Options]) -> Growth:
    """What leaks, how fast, and when the device will be full. `top` only shapes the text."""
    call = Call(options)
    job = call.job(sources)
    return result_of(Growth, call, call.run(lambda: _native.growth(job, by, count("top", top))))


def whatif(sources: Sources, *, allocator: str | Iterable[str] = (), **options: Unpack[Options]) -> WhatIf:
    """A PyTorch trace replayed under these values of PYTORCH_CUDA_ALLOC_CONF, or else the usual ones."""
    call = Call(options)
    job = call.job(sources)
    return result_of(WhatIf, call, call.run(lambda: _native.whatif(job, texts("allocator", allocator))))


def ranks(
    sources: Sources,
    *,
    by: Grouping = "site",
    top: int = 4,
    group_size: int | None = None,
    group_stride: int | None = None,
    min_excess: Size | None = None,
    **options: Unpack[Options],
) -> Ranks:
    """Which ranks differ from their peers, and by which sites. `min_excess` may be a share, like "1%"."""
    call = Call(options)
    job = call.job(sources)
    size, stride = _optional_count("group_size", group_size), _optional_count("group_stride", group_stride)
    margin = _optional_text("min_excess", min_excess)
    return result_of(Ranks, call, call.run(lambda: _native.ranks(job, by, count("top", top), size, stride, margin)))


def diff(
    old: Sources,
    new: Sources,
    *,
    by: Grouping = "site",
    top: int = 10,
    new_module: str | Iterable[str] | None = None,
    new_pool: str | Iterable[str] | None = None,
    new_rank: int | str | Iterable[int] | None = None,
    new_step: int | str | range | None = None,
    **options: Unpack[Options],
) -> Diff:
    """What changed at the peak from one file or job to another, by site."""
    call = Call(options)
    before, after = call.job(old), call.job(new, module=new_module, pool=new_pool, rank=new_rank, step=new_step)
    return result_of(Diff, call, call.run(lambda: _native.diff(before, after, by, count("top", top))))


def check(
    sources: Sources,
    *,
    max_peak: Size | None = None,
    baseline: Sources | None = None,
    max_increase: Size | None = None,
    by: Grouping = "site",
    top: int = 5,
    **options: Unpack[Options],
) -> Check:
    """Holds each peak to `max_peak`, or to that of `baseline` and `max_increase`, which may be like "2%"."""
    if max_increase is not None and baseline is None:
        raise UsageError("max_increase needs a baseline")
    call = Call(options)
    job, before = call.job(sources), None if baseline is None else call.job(baseline)
    peak, increase = _optional_text("max_peak", max_peak), _optional_text("max_increase", max_increase)
    return result_of(Check, call, call.run(lambda: _native.check(job, before, by, count("top", top), peak, increase)))


def report(
    sources: Sources,
    *,
    baseline: Sources | None = None,
    samples: int | None = None,
    stacks: int | None = None,
    **options: Unpack[Options],
) -> Report:
    """One HTML page of a trace or a job; with a `baseline`, of what changed since that."""
    call = Call(options)
    job, before = call.job(sources), None if baseline is None else call.job(baseline)
    limits = _optional_count("samples", samples), _optional_count("stacks", stacks)
    page = Report(call.run(lambda: _native.report(job, before, *limits)), call.notes(), call.origin)
    call.review(*page.inputs)
    return page


def _table(sources: Sources, options: Options, query: Callable[[_native.Job], _native.Columns]) -> Table:
    call = Call(options)
    job = call.job(sources)
    table = Table(call.run(lambda: query(job)), call.notes())
    call.review(table.input)
    return table


def events(sources: Sources, **options: Unpack[Options]) -> Table:
    """Every event of each pool, in order, with the bytes that were live after it."""
    return _table(sources, options, _native.events)


def live(
    sources: Sources,
    *,
    at: Literal["peak", "oom", "end"] | Time = "peak",
    blocks: bool = False,
    by: Grouping = "site",
    top: int = 0,
    **options: Unpack[Options],
) -> Table:
    """What was live at one moment, by site or block by block."""
    return _table(sources, options, lambda job: _native.live(job, text("at", at), by, count("top", top), bool(blocks)))


def timeline(
    sources: Sources,
    *,
    samples: int | None = 1000,
    curve: Literal["allocated", "reserved", "peak-allocated", "peak-reserved"] = "allocated",
    min_size: Size = 0,
    **options: Unpack[Options],
) -> Table:
    """Bytes over time. The peak is always among the samples; `samples=None` gives every event."""
    limit = _optional_count("samples", samples)
    return _table(sources, options, lambda job: _native.timeline(job, limit, text("min_size", min_size), curve))


def blocks(
    sources: Sources,
    *,
    min_size: Size = 0,
    max_size: Size | None = None,
    name: str = "",
    sort: Literal["size", "time", "lifetime"] = "size",
    top: int = 0,
    **options: Unpack[Options],
) -> Table:
    """Allocations paired with their frees. `name` is text that the site or the operator must contain."""
    least, most = text("min_size", min_size), text("max_size", MAX_COUNT if max_size is None else max_size)
    return _table(sources, options, lambda job: _native.blocks(job, sort, count("top", top), least, most, name))


def sites(
    sources: Sources,
    *,
    by: Grouping = "site",
    top: int = 0,
    by_freer: bool = False,
    reserved: bool = False,
    **options: Unpack[Options],
) -> Table:
    """Allocations, frees and net growth by site."""
    return _table(
        sources, options, lambda job: _native.sites(job, by, count("top", top), bool(by_freer), bool(reserved))
    )
