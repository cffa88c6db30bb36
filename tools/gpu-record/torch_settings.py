"""One seeded sequence of requests under each allocator setting.

So what `whatif` predicts from any one of these recordings can be held against each of the others.
"""

import random
from typing import Any

import torch
from torch_device import GIB, allocate, share_of_free
from torch_recorders import events, snapshot
from truth import Truth


def live_limit() -> int:
    """In whole GiB, so that it is the same for every setting on one card."""
    return max(1, min(6, share_of_free(0.25) // GIB)) * GIB


def churn(truth: Truth) -> dict[str, Any]:
    """Allocates 4 KiB to 1 GiB at a time, frees in random order, and empties the cache once."""
    chance, limit = random.Random(1), live_limit()
    truth.state(live_limit_bytes=limit)
    live: list[torch.Tensor] = []
    with snapshot(truth) as dump:
        for turn in range(1200):
            size = int(2 ** chance.uniform(12, 30))
            while live and (sum(tensor.nbytes for tensor in live) + size > limit or chance.random() < 0.4):
                del live[chance.randrange(len(live))]
            live.append(allocate(size))
            if turn == 800:
                torch.cuda.empty_cache()
    return dump


def default(truth: Truth) -> None:
    truth.require(events(churn(truth), "segment_free"), "segments were released")


def expandable(truth: Truth) -> None:
    dump = churn(truth)
    truth.require(events(dump, "segment_map") and events(dump, "segment_unmap"), "pages were mapped and unmapped")


def max_split(truth: Truth) -> None:
    churn(truth)
    truth.require(torch.cuda.memory_stats()["oversize_allocations.allocated"], "some blocks were too large to split")


def padding_share() -> float:
    stats = torch.cuda.memory_stats()
    return stats["allocated_bytes.all.allocated"] / stats["requested_bytes.all.allocated"] - 1


def roundup(truth: Truth) -> None:
    churn(truth)
    truth.require(padding_share() > 0.03, "blocks exceed their requests by over 3%")


def non_split_rounding(truth: Truth) -> None:
    churn(truth)
    truth.require(padding_share() > 0.1, "blocks exceed their requests by over 10%")


def collection(truth: Truth) -> None:
    """Garbage is collected only under a memory fraction."""
    fraction = 2 * live_limit() / torch.cuda.mem_get_info()[1]
    torch.cuda.set_per_process_memory_fraction(fraction)
    truth.state(memory_fraction=fraction)
    releases = events(churn(truth), "segment_free")
    truth.require(not torch.cuda.memory_stats()["num_alloc_retries"], "no shortage forced a release")
    truth.require(any(event["frames"][0]["name"] == "churn" for event in releases), "a request released segments")
