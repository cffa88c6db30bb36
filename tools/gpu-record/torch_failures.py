"""Allocations that fail, each for one planted cause. A name that starts with `_` only keeps memory alive."""

import subprocess
import sys

import torch
import torch_neighbour
from torch_device import (
    MIB,
    allocate,
    awaiting_free_bytes,
    counters,
    keep_busy,
    share_of_free,
)
from torch_recorders import events, failure, profile, snapshot
from truth import Truth


def hoard(kept: list[torch.Tensor], size: int) -> None:
    """Stops once it has more than the card, which a driver that pages to the host would allow."""
    for _ in range(torch.cuda.mem_get_info()[1] // size + 1):
        kept.append(allocate(size))


def fill(truth: Truth, kept: list[torch.Tensor]) -> None:
    request = share_of_free(1 / 10.5)
    with failure(truth, request, "full") as spare:
        hoard(kept, request)
    truth.require(spare.total() < request, "all spare bytes together are less than the request")


def full(truth: Truth) -> None:
    kept: list[torch.Tensor] = []
    with snapshot(truth):
        fill(truth, kept)


def full_small_request(truth: Truth) -> None:
    """The driver is asked for a segment of 20 MiB, so it can refuse with more free than the request."""
    request = 2 * MIB
    with snapshot(truth):
        kept = [allocate(share_of_free(1) - 250 * MIB)]
        with failure(truth, request, "full") as spare:
            hoard(kept, request)
        truth.require(spare.fragmented_bytes < request, "the cache is less than the request")
        truth.require(spare.device_free_bytes < 40 * MIB, "the device has less free than two segments")


def full_async(truth: Truth) -> None:
    """This back end keeps no history and tells the profiler nothing. Its message is all that a user has."""
    truth.require(torch.cuda.get_allocator_backend() == "cudaMallocAsync", "the back end is cudaMallocAsync")
    request = share_of_free(1 / 10.5)
    kept: list[torch.Tensor] = []
    try:
        hoard(kept, request)
    except torch.OutOfMemoryError as error:
        truth.add_failure(error, verdict="full", fatal=True, requested_bytes=request, **counters())
    truth.require(len(kept) == 10, "the eleventh request fails, being the first that the card has no room for")


def scatter() -> list[torch.Tensor]:
    """Leaves a tenth of the card free, and half of the rest in eight holes between the tensors returned."""
    piece = share_of_free(0.9 / 16)
    allocate(16 * piece)
    return [allocate(piece) for _ in range(16)][::2]


def fail_between_holes(truth: Truth) -> list[torch.Tensor]:
    request = share_of_free(0.25)
    kept = scatter()
    with failure(truth, request, "fragmented") as spare:
        allocate(request)
    truth.require(spare.largest_hole_bytes < request < spare.fragmented_bytes, "the holes cover it, but no one hole")
    return kept


def fragmented(truth: Truth) -> None:
    with snapshot(truth):
        _kept = fail_between_holes(truth)


def fragmented_profiled(truth: Truth) -> None:
    with snapshot(truth), profile(truth, steps=1):
        _kept = fail_between_holes(truth)


def fragmented_mended(truth: Truth) -> None:
    """The requests of `fragmented`, under the setting that is advised for it."""
    request = share_of_free(0.25)
    with snapshot(truth) as dump:
        _kept = [*scatter(), allocate(request)]
    truth.require(events(dump, "segment_unmap"), "the holes were unmapped to make room")


def awaiting_free(truth: Truth) -> None:
    """Only in a capture do awaited blocks outlast a failure. Elsewhere the allocator waits for them."""
    request = share_of_free(0.6)
    graph, side = torch.cuda.CUDAGraph(), torch.cuda.Stream()
    with snapshot(truth):
        step = torch.zeros(1, device="cuda")
        with torch.cuda.graph(graph):
            step.zero_()
            allocate(request).record_stream(side)
            with failure(truth, request, "awaiting_free") as spare:
                allocate(request)
        truth.require(spare.total() - spare.awaiting_free_bytes < request, "it cannot fit without the awaited block")
        truth.require(spare.awaiting_free_bytes >= request, "the awaited block would hold it")


def hole_freed_too_late(truth: Truth) -> None:
    """The retry waits for the other stream, but then asks only the driver, and not the cache."""
    request = share_of_free(0.4)
    side = torch.cuda.Stream()
    with snapshot(truth):
        allocate(2 * request)
        sent, _pinning = allocate(request), allocate(request)
        keep_busy(side)
        sent.record_stream(side)
        del sent
        truth.require(awaiting_free_bytes() == request, "a block of the request's size awaits another stream")
        with failure(truth, request, "awaiting_free", fatal=False) as spare:
            allocate(request)
        truth.require(spare.largest_hole_bytes == request, "that block is idle after the failure")
        allocate(request)


def fail_beside_private_pool(truth: Truth, request: int) -> None:
    with failure(truth, request, "private_pool") as spare:
        allocate(request)
    truth.require(spare.total() - spare.private_pool_bytes < request, "it cannot fit without the private pool")
    truth.require(spare.private_pool_bytes >= request, "the private pool's idle bytes would hold it")


def private_pool_graph(truth: Truth) -> None:
    request = share_of_free(0.6)
    graph = torch.cuda.CUDAGraph()
    with snapshot(truth):
        with torch.cuda.graph(graph):
            allocate(request)[:MIB].zero_()
        graph.replay()
        fail_beside_private_pool(truth, request)


def private_pool_mempool(truth: Truth) -> None:
    request = share_of_free(0.6)
    pool = torch.cuda.MemPool()
    with snapshot(truth):
        with torch.cuda.use_mem_pool(pool):
            allocate(request)
        fail_beside_private_pool(truth, request)


def cache_held_in_capture(truth: Truth) -> None:
    """`capture_begin` does not empty the cache as `torch.cuda.graph` does, and a capture cannot."""
    request = share_of_free(0.6)
    graph = torch.cuda.CUDAGraph()
    with snapshot(truth), torch.cuda.stream(torch.cuda.Stream()):
        step = torch.zeros(1, device="cuda")
        allocate(request)
        graph.capture_begin()
        step.zero_()
        with failure(truth, request, verdict=None) as spare:
            allocate(request)
        graph.capture_end()
        truth.require(spare.largest_hole_bytes >= request, "an idle segment would hold the request")


def capped(truth: Truth) -> None:
    fraction, request = 0.25, share_of_free(0.04)
    torch.cuda.set_per_process_memory_fraction(fraction)
    truth.state(memory_fraction=fraction)
    with snapshot(truth):
        # The small tensor leaves a little idle, which must not be taken for the cause.
        kept = [allocate(12 * MIB), allocate(2 * MIB)]
        with failure(truth, request, "capped") as spare:
            hoard(kept, request)
        truth.require(spare.device_free_bytes > 10 * request, "the device has room for the request ten times")


def other_process(truth: Truth) -> None:
    theirs, ours, request = share_of_free(0.7), share_of_free(0.1), share_of_free(0.3)
    command = [sys.executable, torch_neighbour.__file__, str(theirs)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as neighbour:
        truth.require(neighbour.stdout and neighbour.stdout.readline() == f"{theirs}\n", "another process holds memory")
        truth.state(other_process_bytes=theirs)
        with snapshot(truth):
            _weights = allocate(ours)
            with failure(truth, request, "other_process") as spare:
                allocate(request)
            truth.require(spare.total() < request < spare.total() + theirs, "it would fit without the other process")


def find_batch(truth: Truth) -> None:
    """Halves a batch until it fits, as a trainer's search does, and then runs some steps with it."""
    for share in (2.4, 1.2):
        request = share_of_free(share)
        with failure(truth, request, "full", fatal=False):
            allocate(request)
    batch = share_of_free(0.6)
    for _ in range(5):
        _activations = [allocate(batch // 4) for _ in range(4)]
        del _activations


def caught(truth: Truth) -> None:
    with snapshot(truth):
        _weights = allocate(share_of_free(0.1))
        find_batch(truth)


def caught_then_fatal(truth: Truth) -> None:
    with snapshot(truth):
        kept = [allocate(share_of_free(0.1))]
        find_batch(truth)
        torch.cuda.empty_cache()
        fill(truth, kept)
