"""Healthy runs that use more than one free list: several streams, CUDA graphs and MemPools."""

from typing import Any

import torch
from torch_device import DEFAULT_POOL, MIB, allocate, awaiting_free_bytes, keep_busy
from torch_recorders import snapshot
from truth import Truth


def random_matrix(rows: int) -> torch.Tensor:
    return torch.randn(rows, 1024, device="cuda")


def layers(rows: torch.Tensor, weights: torch.Tensor) -> torch.Tensor:
    for _ in range(3):
        rows = torch.tanh(rows @ weights)
    return rows


def private_pools(dump: dict[str, Any]) -> set[tuple[int, int]]:
    return {segment["segment_pool_id"] for segment in dump["segments"]} - {DEFAULT_POOL}


def streams(truth: Truth) -> None:
    """Two streams make batches for a third that lags, so that their frees complete late."""
    main, loaders = torch.cuda.current_stream(), [torch.cuda.Stream(), torch.cuda.Stream()]
    awaited = []
    with snapshot(truth) as dump:
        weights = random_matrix(1024)
        for step in range(15):
            # By now each loader has made each size, so no new kernel or segment makes the host wait.
            if step == 6:
                keep_busy(main)
            loader = loaders[step % 2]
            with torch.cuda.stream(loader):
                batch = random_matrix(2048 * (1 + step % 3))
            main.wait_stream(loader)
            batch.record_stream(main)
            layers(batch, weights)
            del batch
            awaited.append(awaiting_free_bytes())
            if step == 11:
                torch.cuda.synchronize()
    truth.state(awaiting_free_bytes_after_steps=awaited)
    truth.require(len({segment["stream"] for segment in dump["segments"]}) == 3, "three streams have segments")
    truth.require(max(awaited) > 24 * MIB, "more than one batch awaited its free at once")


def graphs(truth: Truth) -> None:
    """Two graphs have a pool each, and two share one."""
    shared, stream = torch.cuda.graph_pool_handle(), torch.cuda.Stream()
    captured = []
    with snapshot(truth) as dump, torch.cuda.stream(stream):
        weights = random_matrix(1024)
        for rows, pool in ((8192, None), (4096, None), (8192, shared), (4096, shared)):
            batch, graph = random_matrix(rows), torch.cuda.CUDAGraph()
            # cuBLAS cannot start up inside a capture.
            layers(batch, weights)
            with torch.cuda.graph(graph, pool=pool, stream=stream):
                captured.append((graph, batch, layers(batch, weights)))
        for graph, _, _ in captured:
            graph.replay()
        torch.cuda.synchronize()
    pools = {graph.pool() for graph, _, _ in captured}
    truth.state(graph_pools=sorted(pools))
    truth.require(len(pools) == 3 and private_pools(dump) == pools, "the graphs' three pools have segments")


def mempool(truth: Truth) -> None:
    """The same requests go to two MemPools, of which the second never splits a block."""
    pools = [torch.cuda.MemPool(), torch.cuda.MemPool(no_split=True)]
    with snapshot(truth) as dump:
        kept = [allocate(30 * MIB)]
        for pool in pools:
            with torch.cuda.use_mem_pool(pool):
                allocate(64 * MIB)
                kept += [allocate(size * MIB) for size in (4, 4, 12, 24)][::2]
            kept.append(allocate(6 * MIB))
    reserved = [
        sum(segment["total_size"] for segment in dump["segments"] if segment["segment_pool_id"] == pool.id)
        for pool in pools
    ]
    truth.state(mempools=[pool.id for pool in pools], mempool_reserved_bytes=reserved)
    truth.require(0 < reserved[0] < reserved[1], "both pools have segments, and the one that splits has less")
