"""The parts of answers. Each field is the JSON key of that name, which docs/output.md and the page of its
command describe. What is unknown is None."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

RowKind = Literal["site", "other", "unknown_origin"]
Sizes = Literal["requested", "whole_blocks"]
OomVerdict = Literal["fragmented", "awaiting_free", "private_pool", "full", "unknown"]


@dataclass(frozen=True)
class Trace:
    """How reading one file went."""

    path: str
    format: str | None
    host: str | None
    rank: int | None
    world_size: int | None
    dump: int
    latest: bool
    start_ns: int
    end_ns: int | None
    clock: Literal["time", "index"]
    status: Literal["complete", "partial", "failed"]
    error: str | None
    remark: str | None
    ended_at_byte: int | None
    ended_because: str | None
    peak_doubt: Literal["lower_bound", "upper_bound", "either_way"] | None
    problems: dict[str, int]


@dataclass(frozen=True)
class Shards:
    job: str
    count: int
    held: list[int]


@dataclass(frozen=True)
class Input:
    """What every answer says of what it read."""

    schema: int
    backend: Literal["cpu", "cuda"]
    missing_ranks: list[int]
    shards: Shards | None
    traces: Sequence[Trace]


@dataclass(frozen=True)
class Row:
    """What one site holds. The rows of a pool sum to its total."""

    site: str
    kind: RowKind
    bytes: int
    blocks: int | None


@dataclass(frozen=True)
class Block:
    address: str | None
    bytes: int
    requested_bytes: int | None
    alloc_time_ns: int | None
    free_time_ns: int | None
    fate: Literal["freed", "still_live", "free_lost"]
    step: int | None
    stream: str | None
    site: str
    type: str | None
    shape: str | None
    region: str | None
    freed_by: str | None
    op: str | None
    instruction: str | None


@dataclass(frozen=True)
class Plan:
    """What XLA planned for one compiled module."""

    name: str
    memory_space: int
    peak_bytes: int
    total_bytes: int
    argument_bytes: int
    output_bytes: int
    aliased_bytes: int
    temporary_bytes: int
    constant_bytes: int
    thread_local_bytes: int
    padding_bytes: int
    fragmentation_bytes: int
    at_peak: list[Row]
    omitted_blocks: int
    omitted_bytes: int
    blocks: list[Block]


@dataclass(frozen=True)
class Pool:
    """One allocator on one device."""

    name: str
    allocs: int
    frees: int
    start_bytes: int
    peak_bytes: int
    end_bytes: int
    sizes: Sizes
    peak_time_ns: int | None
    peak_step: int | None
    peak_reserved_bytes: int | None
    peak_awaiting_free_bytes: int | None
    ooms: int
    counter_peak_bytes: int | None
    lifetime_peak_bytes: int | None
    capacity_bytes: int | None
    stack_bytes_at_peak: int | None
    fragmentation_at_peak: float | None
    at_peak: list[Row]
    first_time_ns: int | None
    last_time_ns: int | None
    timeline: list[int] = field(repr=False)
    ended_by_oom: bool | None
    doubts: list[str]
    plan_of: str | None
    peak_modules: list[str]
    peak_plans: list[Plan]


@dataclass(frozen=True)
class AnalyzedTrace(Trace):
    pools: list[Pool]


@dataclass(frozen=True)
class PoolOrigin:
    path: str
    rank: int | None
    pool: str


@dataclass(frozen=True)
class MemoryState(PoolOrigin):
    """A device's memory at one moment."""

    time_ns: int | None
    step: int | None
    live_bytes: int
    awaiting_free_bytes: int | None
    padding_bytes: int | None
    fragmented_bytes: int | None
    largest_hole_bytes: int | None
    private_pool_bytes: int | None
    reserved_bytes: int | None
    device_free_bytes: int | None
    outside_bytes: int | None
    capacity_bytes: int | None
    sizes: Sizes
    sites: list[Row] | None


@dataclass(frozen=True)
class Frame:
    function: str
    file: str | None
    line: int | None


@dataclass(frozen=True)
class Oom(MemoryState):
    """A failed allocation. Its stack is innermost first."""

    requested_bytes: int | None
    verdict: OomVerdict
    site: str
    allocs_after: int
    stack: list[Frame]


@dataclass(frozen=True)
class Moment(PoolOrigin):
    time_ns: int | None


@dataclass(frozen=True)
class OomGroup:
    site: str
    verdict: OomVerdict
    failures: int
    least_requested_bytes: int | None
    most_requested_bytes: int | None
    ranks: list[int]
    earliest: Moment


@dataclass(frozen=True)
class PeakState(MemoryState):
    """The peak of a pool in which nothing failed."""

    has_history: bool
    records_failures: bool


@dataclass(frozen=True)
class GrowingSite:
    site: str
    kind: RowKind
    cause: Literal["leak", "larger_blocks", "turnover", "released"]
    bytes_per_step: int
    gained_bytes: int
    gained_blocks: int | None


@dataclass(frozen=True)
class Leak(GrowingSite):
    path: str
    rank: int | None
    pool: str
    per: Literal["step", "dump"]
    steps_left: int | None
    ranks: list[int]


@dataclass(frozen=True)
class StepLevels:
    step: int
    end_bytes: int
    peak_bytes: int


@dataclass(frozen=True)
class PoolGrowth:
    path: str
    rank: int | None
    name: str
    verdict: Literal["leak", "rising_peak", "steady", "unknown"]
    why_unknown: str | None
    step_source: Literal["step_ids", "optimizer", "repetition", "numbered_dumps", "dumps"] | None
    step_mark: str | None
    steps: int
    leaked_bytes_per_step: int | None
    peak_bytes_per_step: int | None
    capacity_bytes: int | None
    steps_left: int | None
    ran_out: bool
    sites: list[GrowingSite]
    levels: list[StepLevels] = field(repr=False)


@dataclass(frozen=True)
class Setting:
    """A replay under one value of PYTORCH_CUDA_ALLOC_CONF."""

    setting: str
    recorded: bool
    best: bool
    confirmed: Literal["yes", "partly", "no"]
    start: Literal["empty", "recorded", "repacked"]
    peak_reserved_bytes: int
    peak_allocated_bytes: int
    unlimited_reserved_bytes: int
    fits: bool | None
    retries: int
    failure_time_ns: int | None
    failure_requested_bytes: int | None
    failure_allocated_bytes: int | None
    failure_reserved_bytes: int | None


@dataclass(frozen=True)
class PoolReplay:
    path: str
    rank: int | None
    name: str
    peak_reserved_bytes: int
    peak_allocated_bytes: int
    allocs: int
    addresses_reproduced: int
    recorded_setting_from: Literal["segments", "addresses", "assumed"]
    recorded_reserved_bytes: int | None
    replayed_reserved_bytes: int
    margin_bytes: int
    needed_bytes: int
    ooms: int
    limit_bytes: int | None
    limit_from: Literal["capacity", "oom"] | None
    settings: list[Setting]
    caveats: list[str]


@dataclass(frozen=True)
class ComparedInput(Input):
    options: str


@dataclass(frozen=True)
class Caveat:
    """A reason to trust a comparison less."""

    kind: str
    gap: bool
    old: bool
    ranks: list[int]
    paths: list[str]
    problem: str | None
    text: str


@dataclass(frozen=True)
class Device:
    path: str
    rank: int | None
    host: str | None
    name: str
    peak_bytes: int


@dataclass(frozen=True)
class RankedPool(Device):
    group: int
    excess_bytes: int
    headroom_bytes: int | None


@dataclass(frozen=True)
class SiteExcess:
    site: str
    kind: RowKind
    bytes: int
    peer_bytes: int
    excess_bytes: int


@dataclass(frozen=True)
class Outlier(RankedPool):
    sites: list[SiteExcess]


@dataclass(frozen=True)
class RankGroup:
    format: str
    usual_peak_bytes: int
    noise_bytes: int
    ranks: list[int | None]


@dataclass(frozen=True)
class SiteChange:
    site: str | None
    old_site: str | None
    kind: RowKind
    old_bytes: int
    new_bytes: int
    delta_bytes: int


@dataclass(frozen=True)
class PoolChange:
    old_path: str | None
    path: str | None
    rank: int | None
    old_name: str | None
    name: str
    old_peak_bytes: int
    new_peak_bytes: int
    peak_delta_bytes: int
    reserved_delta_bytes: int | None
    sites: list[SiteChange]


@dataclass(frozen=True)
class CheckedPool(Device):
    limit_bytes: int
    baseline_bytes: int | None
    passed: bool
    verdict: Literal["passed", "failed", "inconclusive"]
    baseline_path: str | None
    ended_by_oom: bool
    sites: list[SiteChange]
    at_peak: list[Row]
