"""purposes.py FOLDER: records each kind of training in several ways, with the truth from its tensors beside each.

purposes.py FILE KIND: only trains, and writes the truth.
"""

import contextlib
import json
import os
import pathlib
import sys
import traceback

import torch
import transformers
from device import finish, stand_in
from kinds import KINDS, words


def bytes_of(tensors):
    storages = [each.untyped_storage() for each in tensors if torch.is_tensor(each) and each.is_cuda]
    return sum({each.data_ptr(): each.nbytes() for each in storages}.values())


def measure(models, optimizers):
    parameters = [each for model in models for each in model.parameters()]
    return {
        "parameters": bytes_of(parameters + [each for model in models for each in model.buffers()]),
        "gradients": bytes_of(each.grad for each in parameters),
        "optimizer": bytes_of(value for each in optimizers for state in each.state.values() for value in state.values()),
    }


def train(builder, before_third_step=lambda: None):
    models, optimizers, step = builder()
    for number in range(4):
        if number == 2:
            before_third_step()
        step()
    return measure(models, optimizers), (models, optimizers, step)


def record_history():
    torch.cuda.memory._record_memory_history(stacks="python")


def snapshot(builder, path):
    record_history()
    truth, _kept = train(builder)
    torch.cuda.memory._dump_snapshot(f"{path}.pickle")
    return truth


def late_snapshot(builder, path):
    truth, _kept = train(builder, record_history)
    torch.cuda.memory._dump_snapshot(f"{path}.pickle")
    return truth


def trace(builder, path, with_stack=True, is_late=False):
    activities = [torch.profiler.ProfilerActivity.CPU]
    profiler = torch.profiler.profile(activities=activities, profile_memory=True, with_stack=with_stack)
    if not is_late:
        profiler.start()
    truth, _kept = train(builder, profiler.start if is_late else lambda: None)
    profiler.stop()
    profiler.export_chrome_trace(f"{path}.pt.trace.json")
    return truth


def bare_trace(builder, path):
    return trace(builder, path, with_stack=False)


def late_trace(builder, path):
    return trace(builder, path, with_stack=False, is_late=True)


def too_much(*_arguments):
    torch.empty(1 << 40, device="cuda")


def failing(builder, path, plant):
    """The first step runs out of memory where `plant` puts the request."""
    record_history()
    models, optimizers, step = builder()
    plant([each for each in models[-1].parameters() if each.requires_grad], models[-1], optimizers[0])
    with contextlib.suppress(torch.OutOfMemoryError):
        step()
    torch.cuda.memory._dump_snapshot(f"{path}.pickle")
    return measure(models, optimizers)


def forward_fails(builder, path):
    return failing(builder, path, lambda _, model, _optimizer: list(model.modules())[-1].register_forward_hook(too_much))


def backward_fails(builder, path):
    return failing(builder, path, lambda trained, *_: trained[len(trained) // 2].register_post_accumulate_grad_hook(too_much))


def optimizer_fails(builder, path):
    return failing(builder, path, lambda _, _model, optimizer: optimizer.register_step_post_hook(too_much))


@torch.no_grad()
def generation(_builder, path):
    record_history()
    model = transformers.AutoModelForCausalLM.from_pretrained("distilbert/distilgpt2").cuda()
    tokens, cache = words(4, 300), None
    for _ in range(12):
        output = model(tokens, past_key_values=cache)
        tokens, cache = output.logits[:, -1:].argmax(-1), output.past_key_values
    torch.cuda.memory._dump_snapshot(f"{path}.pickle")
    return {**measure([model], []), "kv cache": bytes_of(each for layer in cache.layers for each in (layer.keys, layer.values))}


def in_a_child(way, builder, path):
    stand_in.renew_cards()
    if child := os.fork():
        assert finish(child)
        return
    try:
        pathlib.Path(f"{path}.truth").write_text(json.dumps(way(builder, path)))
        os._exit(0)
    finally:
        traceback.print_exc()
        os._exit(1)


if len(sys.argv) > 2:  # For `run`, which records.
    truth, _kept = train(KINDS[sys.argv[2]])
    pathlib.Path(sys.argv[1]).write_text(json.dumps(truth))
else:
    folder = pathlib.Path(sys.argv[1])
    for name, builder in KINDS.items():
        for way in snapshot, late_snapshot, trace, bare_trace, late_trace, forward_fails, backward_fails, optimizer_fails:

            in_a_child(way, builder, folder / f"{name}-{way.__name__}")
    in_a_child(generation, None, folder / "generation")
