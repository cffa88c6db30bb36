"""changes.py: reads a model, a path and options as JSON from each line, trains that way, and answers with its peaks."""

import dataclasses
import json
import os
import sys

import torch
from device import allocate_outside_pytorch, stand_in
from kinds import Cnn, LowRank, stepping, words
from torch import nn
from torch.distributed.fsdp import fully_shard
from torch.nn import functional
from torch.testing._internal.distributed.fake_pg import FakeStore
from torch.utils.checkpoint import checkpoint
from transformers import (
    GPT2Config,
    GPT2LMHeadModel,
    T5Config,
    T5ForConditionalGeneration,
    logging,
)

logging.set_verbosity_error()


@dataclasses.dataclass
class Options:
    batch: int = 8
    length: int = 128
    steps: int = 3
    recompute: int = 0
    optimizer: str = "adamw"
    shards: int = 1
    autocast: bool = False
    accumulate: int = 1
    allocator: str = ""
    limit: int = 0


def cnn(batch, length):
    model = Cnn()
    return model, model.blocks, lambda: functional.cross_entropy(model(torch.zeros(batch, 3, length, length).cuda()), words(batch, 1)[:, 0])


def lora(batch, length):
    config = GPT2Config(n_layer=6, n_embd=384, n_head=6, vocab_size=5000, use_cache=False, attn_implementation="eager")
    model = GPT2LMHeadModel(config).requires_grad_(False)
    for block in model.transformer.h:
        block.attn.c_attn = LowRank(block.attn.c_attn, 384, 3 * 384)
    return model, model.transformer.h, lambda: model(words(batch, length), labels=words(batch, length)).loss


def encoder_decoder(batch, length):
    config = T5Config(d_model=448, d_ff=1792, num_layers=4, num_heads=7, vocab_size=6000, decoder_start_token_id=0, use_cache=False)
    model = T5ForConditionalGeneration(config)
    return model, [*model.encoder.block, *model.decoder.block], lambda: model(words(batch, length), labels=words(batch, length // 2)).loss


def encoder(batch, length):
    model = nn.TransformerEncoder(nn.TransformerEncoderLayer(640, 10, 2560, batch_first=True), 6, enable_nested_tensor=False)
    return model, model.layers, lambda: model(torch.zeros(batch, length, 640).cuda()).square().mean()


def recomputed(forward):
    return lambda *arguments, **named: checkpoint(forward, *arguments, use_reentrant=False, **named)


def train(build, options):
    model, layers, loss_of = build(options.batch // options.accumulate, options.length)
    for layer in layers[: options.recompute]:
        layer.forward = recomputed(layer.forward)
    if options.shards > 1:
        torch.distributed.init_process_group("fake", store=FakeStore(), rank=0, world_size=options.shards)
        for module in (*layers, model):
            fully_shard(module)
    else:
        model.cuda()
    trained = [each for each in model.parameters() if each.requires_grad]
    optimizer = {
        "sgd": lambda: torch.optim.SGD(trained),
        "sgd-momentum": lambda: torch.optim.SGD(trained, momentum=0.9),
        "adamw": lambda: torch.optim.AdamW(trained),
        "adamw-fused": lambda: torch.optim.AdamW(trained, fused=True),
    }[options.optimizer]()
    step = stepping(optimizer, loss_of, options.accumulate, options.autocast)
    for _ in range(options.steps):
        step()
    return model, optimizer


def answer(model, path, **given):
    options = Options(**given)
    torch._C._accelerator_setAllocatorSettings(options.allocator)
    if options.limit:
        free = torch.cuda.mem_get_info()[0]
        assert allocate_outside_pytorch(free - options.limit)
    if path:
        torch.cuda.memory._record_memory_history(stacks="python")
    fits = True
    try:
        _kept = train(globals()[model], options)
    except torch.OutOfMemoryError:
        fits = False
    if path:
        torch.cuda.memory._dump_snapshot(path)
    stats = torch.cuda.memory_stats()
    return {"fits": fits, "peak": stats["requested_bytes.all.peak"], "reserved": stats["reserved_bytes.all.peak"]}


for line in sys.stdin:
    stand_in.renew_cards()
    if child := os.fork():
        if os.waitpid(child, 0)[1]:
            sys.exit("the job broke")
    else:
        print(json.dumps(answer(**json.loads(line))), flush=True)
        os._exit(0)
