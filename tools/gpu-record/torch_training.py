"""Training runs of one model."""

import torch
from torch_device import share_of_free
from torch_model import DEPTH, LENGTH, WIDTH, Model
from torch_recorders import events, failure, profile, snapshot
from truth import Truth

STEPS = 3


class Trainer:
    def __init__(self, truth: Truth, vocabulary: int = 1024, recompute: bool = False) -> None:
        truth.state(model={"depth": DEPTH, "width": WIDTH, "length": LENGTH, "vocabulary": vocabulary})
        self.truth, self.vocabulary = truth, vocabulary
        self.model = Model(vocabulary, recompute).cuda()
        self.optimizer = torch.optim.AdamW(self.model.parameters())

    def step(self, batch: int) -> None:
        self.optimizer.zero_grad()
        tokens = torch.randint(self.vocabulary, (batch, LENGTH), device="cuda")
        before = torch.cuda.memory_allocated()
        loss = self.model(tokens)
        forward = torch.cuda.memory_allocated() - before
        loss.backward()
        self.optimizer.step()
        self.truth.append("steps", {"batch": batch, "kept_by_forward_bytes": forward})

    def state_sizes(self) -> None:
        parameters = list(self.model.parameters())
        moments = [tensor for state in self.optimizer.state.values() for tensor in state.values() if tensor.is_cuda]
        self.truth.state(
            parameter_bytes=sum(tensor.nbytes for tensor in parameters),
            gradient_bytes=sum(tensor.grad.nbytes for tensor in parameters if tensor.grad is not None),
            optimizer_bytes=sum(tensor.nbytes for tensor in moments),
        )


def healthy(truth: Truth, batch: int, recompute: bool) -> None:
    with snapshot(truth):
        trainer = Trainer(truth, recompute=recompute)
        for _ in range(STEPS):
            trainer.step(batch)
    trainer.state_sizes()
    truth.state(recompute=recompute)
    runs = STEPS * (2 if recompute else 1)
    truth.require(all(layer.runs == runs for layer in trainer.model.layers), f"each layer ran {runs} times")


def profiled(truth: Truth) -> None:
    """A profiler trace and a snapshot of the same run."""
    with snapshot(truth):
        trainer = Trainer(truth)
        with profile(truth, STEPS) as profiler:
            for step in range(STEPS):
                if step:
                    profiler.step()
                trainer.step(batch=8)
    trainer.state_sizes()
    if truth.on_gpu:
        truth.require(truth.facts["kernels_in_trace"], "the trace has kernels")


def native_stacks(truth: Truth) -> None:
    """PyTorch's default kind of stack, and the only one that the backward pass has."""
    with snapshot(truth, stacks="all") as dump:
        trainer = Trainer(truth)
        for _ in range(STEPS):
            trainer.step(batch=8)
    trainer.state_sizes()
    names = {frame["name"] for event in events(dump, "alloc") for frame in event["frames"]}
    truth.require(any("torch::autograd::" in name for name in names), "stacks have the C++ frames of autograd")


def batch_too_large(truth: Truth) -> None:
    """The logits take over half of the card, and the loss needs as much again."""
    vocabulary = 65536
    logits_of_sample = LENGTH * vocabulary * 4
    batch = share_of_free(0.55) // logits_of_sample
    request = batch * logits_of_sample
    with snapshot(truth) as dump:
        trainer = Trainer(truth, vocabulary)
        trainer.step(batch=1)
        with failure(truth, request, "full") as spare:
            trainer.step(batch)
    trainer.state_sizes()
    truth.require(events(dump, "oom")[0]["size"] == request, "a tensor as large as the logits failed")
    truth.require(spare.total() < request, "all spare bytes together are less than the request")
