"""random_requests.py FOLDER SEEDS: a snapshot of seeded random requests for each seed."""

import contextlib
import functools
import random
import sys

import torch
from device import MIB, record, stand_in, tensor


def requests(seed):
    choose = random.Random(seed)
    streams = [torch.cuda.default_stream(), torch.cuda.Stream()]
    pools = [torch.cuda.MemPool() for _ in range(2 * (seed % 2))]
    # Sizes that repeat make ties between idle blocks.
    usual = [int(2 ** choose.uniform(9, 28.5)) for _ in range(12)] + [MIB, 4 * MIB, 20 * MIB]
    held = [None] * 60
    for _ in range(1500):
        slot = choose.randrange(len(held))
        held[slot] = None
        size = choose.choice(usual) if choose.random() < 0.8 else int(2 ** choose.uniform(0, 28.5))
        stream = streams[choose.random() < 0.2]
        in_pool = pools and stream is streams[0] and choose.random() < 0.1
        pool = torch.cuda.use_mem_pool(choose.choice(pools)) if in_pool else contextlib.nullcontext()
        with torch.cuda.stream(stream), pool, contextlib.suppress(torch.OutOfMemoryError):
            held[slot] = tensor(size)
        if held[slot] is not None and choose.random() < 0.03:
            stand_in.keep_device_busy()
            held[slot].record_stream(streams[stream is streams[0]])
        if choose.random() < 0.03:
            torch.cuda.synchronize()
        if choose.random() < 0.004:
            torch.cuda.empty_cache()
    return held, pools


for seed in range(int(sys.argv[2])):
    record(functools.partial(requests, seed), f"{sys.argv[1]}/seed{seed}.pickle")
