"""A small language model, whose activations outweigh its weights."""

import torch
from torch import nn
from torch.nn import functional
from torch.utils.checkpoint import checkpoint

DEPTH, WIDTH, HEADS, LENGTH = 4, 256, 4, 512


class Layer(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.attention_input = nn.Sequential(nn.LayerNorm(WIDTH), nn.Linear(WIDTH, 3 * WIDTH))
        self.attention_output = nn.Linear(WIDTH, WIDTH)
        self.feed_forward = nn.Sequential(
            nn.LayerNorm(WIDTH), nn.Linear(WIDTH, 4 * WIDTH), nn.GELU(), nn.Linear(4 * WIDTH, WIDTH)
        )
        self.runs = 0

    def forward(self, hidden: torch.Tensor) -> torch.Tensor:
        self.runs += 1
        heads = self.attention_input(hidden).view(len(hidden), LENGTH, 3 * HEADS, -1).transpose(1, 2)
        queries, keys, values = heads.chunk(3, dim=1)
        attended = functional.scaled_dot_product_attention(queries, keys, values, is_causal=True)
        hidden = hidden + self.attention_output(attended.transpose(1, 2).reshape_as(hidden))
        return hidden + self.feed_forward(hidden)


class Model(nn.Module):
    def __init__(self, vocabulary: int, recompute: bool) -> None:
        super().__init__()
        self.embedding = nn.Embedding(vocabulary, WIDTH)
        self.layers = nn.ModuleList(Layer() for _ in range(DEPTH))
        self.prediction = nn.Linear(WIDTH, vocabulary)
        self.recompute = recompute

    def forward(self, tokens: torch.Tensor) -> torch.Tensor:
        """Returns the loss of predicting each next token."""
        hidden = self.embedding(tokens)
        for layer in self.layers:
            hidden = checkpoint(layer, hidden, use_reentrant=False) if self.recompute else layer(hidden)
        logits = self.prediction(hidden)
        return functional.cross_entropy(logits.flatten(0, 1), tokens.roll(-1, 1).flatten())
