"""Kinds of model and of training. Each builder returns the models, their optimizers, and a function for one step."""

import contextlib
import functools
import itertools

import torch
from torch import nn
from torch.nn import functional
from transformers import (
    GPT2Config,
    GPT2LMHeadModel,
    T5Config,
    T5ForConditionalGeneration,
)

torch.backends.cudnn.enabled = False  # The stand-in has none.
torch.backends.cuda.enable_mem_efficient_sdp(False)  # Nor its kernel for a bias.
KINDS = {}


def kind(builder):
    KINDS[builder.__name__] = builder
    return builder


def words(batch, length):
    return torch.zeros(batch, length, dtype=torch.long).cuda()


def stepping(optimizer, loss_of, micro_batches=1, autocast=False, keeps_gradients=False):
    def step():
        optimizer.zero_grad(set_to_none=not keeps_gradients)
        for _ in range(micro_batches):
            with torch.autocast("cuda", torch.bfloat16) if autocast else contextlib.nullcontext():
                loss = loss_of()
            loss.backward()
        nn.utils.clip_grad_norm_(optimizer.param_groups[0]["params"], 1)
        optimizer.step()

    return step


class Residual(nn.Module):
    def __init__(self, channels):
        super().__init__()
        self.first, self.second = (nn.Conv2d(channels, channels, 3, padding=1, bias=False) for _ in range(2))
        self.norm = nn.BatchNorm2d(channels)

    def forward(self, image):
        inner = functional.relu(self.norm(self.first(image)))
        return image + self.second(inner)


class Cnn(nn.Module):
    def __init__(self):
        super().__init__()
        self.stem = nn.Conv2d(3, 96, 5, stride=2, padding=2)
        self.blocks = nn.ModuleList(Residual(96) for _ in range(6))
        self.head = nn.Linear(96, 1000)

    def forward(self, image):
        image = self.stem(image)
        for block in self.blocks:
            image = block(image)
        return self.head(image.mean((2, 3)))


@kind
def cnn(batch=16):
    model = Cnn().cuda()
    optimizer = torch.optim.SGD(model.parameters(), momentum=0.9)

    def loss_of():
        return functional.cross_entropy(model(torch.zeros(batch, 3, 96, 96).cuda()), words(batch, 1)[:, 0])

    return [model], [optimizer], stepping(optimizer, loss_of)


class LowRank(nn.Module):
    def __init__(self, base, inputs, outputs):
        super().__init__()
        self.base, self.down, self.up = base, nn.Linear(inputs, 8, bias=False), nn.Linear(8, outputs, bias=False)

    def forward(self, hidden):
        return self.base(hidden) + self.up(self.down(hidden))


@kind
def lora(batch=4):
    config = GPT2Config(n_layer=4, n_embd=384, n_head=6, vocab_size=5000, use_cache=False)
    model = GPT2LMHeadModel(config).requires_grad_(False)
    for block in model.transformer.h:
        block.attn.c_attn = LowRank(block.attn.c_attn, 384, 3 * 384)
    model.cuda()
    optimizer = torch.optim.AdamW(each for each in model.parameters() if each.requires_grad)

    def loss_of():
        tokens = words(batch, 200)
        return model(tokens, labels=tokens).loss

    return [model], [optimizer], stepping(optimizer, loss_of, autocast=True)


@kind
def encoder_decoder(batch=4):
    config = T5Config(
        d_model=320, d_ff=1280, num_layers=3, num_heads=5, vocab_size=6000, decoder_start_token_id=0, use_cache=False
    )
    model = T5ForConditionalGeneration(config).cuda()
    optimizer = torch.optim.AdamW(model.parameters(), fused=True)

    def loss_of():
        return model(words(batch, 160), labels=words(batch, 48)).loss

    return [model], [optimizer], stepping(optimizer, loss_of, micro_batches=3, autocast=True)


@kind
def kept_gradients(batch=8):
    layer = nn.TransformerEncoderLayer(256, 4, 1536, batch_first=True, device="cuda")
    model = nn.TransformerEncoder(layer, 5, enable_nested_tensor=False)
    optimizer = torch.optim.Adam(model.parameters(), foreach=False)
    data = torch.zeros(batch, 100, 256, device="cuda")
    return [model], [optimizer], stepping(optimizer, lambda: model(data).square().mean(), keeps_gradients=True)


@kind
def adversarial(batch=512):
    def network(*widths):
        return nn.Sequential(*(part for pair in itertools.pairwise(widths) for part in (nn.Linear(*pair), nn.ReLU())))

    maker, judge = network(100, 900, 1800, 784).cuda(), network(784, 1200, 600, 1).cuda()
    for_maker, for_judge = (torch.optim.Adam(each.parameters()) for each in (maker, judge))
    noise = functools.partial(torch.zeros, batch, 100, device="cuda")
    train_judge = stepping(for_judge, lambda: (judge(torch.zeros(batch, 784).cuda()) - judge(maker(noise()).detach())).mean())
    train_maker = stepping(for_maker, lambda: judge(maker(noise())).mean())
    return [maker, judge], [for_maker, for_judge], lambda: (train_judge(), train_maker())
