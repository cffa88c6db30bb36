"""The CUDA device as PyTorch sees it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import torch
from truth import Truth

MIB = 1 << 20
GIB = 1 << 30
DEFAULT_POOL = (0, 0)

# It runs no kernel, which a full card may have no room to load. It adds no frame, so each caller is a site.
allocate: Callable[[int], torch.Tensor] = partial(torch.empty, dtype=torch.uint8, device="cuda")


def start(truth: Truth) -> None:
    """Proves that kernels run, and then leaves the allocator as if nothing had."""
    truth.state(torch=torch.__version__, cuda=torch.version.cuda)
    truth.state(device=torch.cuda.get_device_name(), backend=torch.cuda.get_allocator_backend())
    truth.settle_device(torch.arange(1000, device="cuda").sum().item() == 499_500)
    torch.cuda.empty_cache()
    torch.cuda.reset_peak_memory_stats()
    torch.cuda.reset_accumulated_memory_stats()
    truth.state(mem_get_info_at_start=torch.cuda.mem_get_info())


def counters() -> dict[str, Any]:
    stats = {key: value for key, value in torch.cuda.memory_stats().items() if "_pool." not in key}
    return {"mem_get_info": torch.cuda.mem_get_info(), "memory_stats": stats}


def share_of_free(share: float) -> int:
    """In whole pages of the driver, so that the allocator rounds nothing."""
    return int(torch.cuda.mem_get_info()[0] * share) // (2 * MIB) * (2 * MIB)


def keep_busy(stream: torch.cuda.Stream) -> None:
    """For about a second, in which a block that the stream uses cannot be reused."""
    with torch.cuda.stream(stream):
        torch.cuda._sleep(2_000_000_000)


def awaiting_free_bytes() -> int:
    stats = torch.cuda.memory_stats()
    return stats["active_bytes.all.current"] - stats["allocated_bytes.all.current"]


@dataclass
class Spare:
    """The bytes that no tensor holds, under the names that `memprof-gpu oom` gives them."""

    device_free_bytes: int = 0
    awaiting_free_bytes: int = 0
    fragmented_bytes: int = 0
    largest_hole_bytes: int = 0
    private_pool_bytes: int = 0

    def total(self) -> int:
        return self.device_free_bytes + self.awaiting_free_bytes + self.fragmented_bytes + self.private_pool_bytes

    def measure(self) -> None:
        holes, private = [], []
        for segment in torch.cuda.memory_snapshot():
            idle = [block["size"] for block in segment["blocks"] if block["state"] == "inactive"]
            if segment["segment_pool_id"] == DEFAULT_POOL:
                holes += idle
            else:
                private += idle
        self.device_free_bytes = torch.cuda.mem_get_info()[0]
        self.awaiting_free_bytes = awaiting_free_bytes()
        self.fragmented_bytes = sum(holes)
        self.largest_hole_bytes = max(holes, default=0)
        self.private_pool_bytes = sum(private)
