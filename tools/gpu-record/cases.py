"""What is recorded. A run that is short of time loses the cases at the end."""

from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Case:
    name: str
    # As `module.function`. The module's name starts with that of the framework it needs.
    function: str
    arguments: dict[str, Any] = field(default_factory=dict)
    allocator: str = ""

    @property
    def framework(self) -> str:
        return self.function.partition("_")[0]


EXPANDABLE = "expandable_segments:True"

_IN_ORDER = [
    Case("full", "torch_failures.full"),
    Case("fragmented", "torch_failures.fragmented"),
    Case("awaiting_free", "torch_failures.awaiting_free"),
    Case("private_pool_graph", "torch_failures.private_pool_graph"),
    Case("private_pool_mempool", "torch_failures.private_pool_mempool"),
    Case("capped", "torch_failures.capped"),
    Case("other_process", "torch_failures.other_process"),
    Case("caught", "torch_failures.caught"),
    Case("streams", "torch_pools.streams"),
    Case("graphs", "torch_pools.graphs"),
    Case("mempool", "torch_pools.mempool"),
    Case("profiler", "torch_training.profiled"),
    Case("jax_training", "jax_cases.training"),
    Case("jax_memory_profile", "jax_cases.memory_profile"),
    Case("jax_full", "jax_cases.full"),
    Case("setting_default", "torch_settings.default"),
    Case("setting_expandable", "torch_settings.expandable", allocator=EXPANDABLE),
    Case("setting_max_split_128", "torch_settings.max_split", allocator="max_split_size_mb:128"),
    Case("setting_max_split_512", "torch_settings.max_split", allocator="max_split_size_mb:512"),
    Case("setting_roundup", "torch_settings.roundup", allocator="roundup_power2_divisions:4"),
    *(
        Case(f"batch_{batch}{suffix}", "torch_training.healthy", {"batch": batch, "recompute": bool(suffix)})
        for batch in (4, 8, 16)
        for suffix in ("", "_recomputed")
    ),
    Case("full_in_training", "torch_training.batch_too_large"),
    Case("full_small_request", "torch_failures.full_small_request"),
    Case("full_expandable", "torch_failures.full", allocator=EXPANDABLE),
    Case("full_async", "torch_failures.full_async", allocator="backend:cudaMallocAsync"),
    Case("fragmented_profiled", "torch_failures.fragmented_profiled"),
    Case("fragmented_mended", "torch_failures.fragmented_mended", allocator=EXPANDABLE),
    Case("hole_freed_too_late", "torch_failures.hole_freed_too_late"),
    Case("cache_held_in_capture", "torch_failures.cache_held_in_capture"),
    Case("caught_then_fatal", "torch_failures.caught_then_fatal"),
    Case("setting_roundup_list", "torch_settings.roundup", allocator="roundup_power2_divisions:[256:2,>:8]"),
    Case(
        "setting_non_split_rounding",
        "torch_settings.non_split_rounding",
        allocator="max_split_size_mb:128,max_non_split_rounding_mb:512",
    ),
    Case("setting_collection", "torch_settings.collection", allocator="garbage_collection_threshold:0.5"),
    Case("jax_program_too_large", "jax_cases.program_too_large"),
    Case("native_stacks", "torch_training.native_stacks"),
]

CASES = {case.name: case for case in _IN_ORDER}
