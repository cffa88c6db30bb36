"""Finds the tensors that last from step to step. It reads where they lie, and never their values."""

from __future__ import annotations

import contextlib
import gc
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from .safety import harmless


class Named(NamedTuple):
    name: str
    role: str
    device: str
    address: int
    size: int


def _instances(*bases: type) -> list[Any]:
    # By their types, since a proxy may run code when it is asked for its class.
    everything = gc.get_objects()
    wanted = {kind for kind in set(map(type, everything)) if issubclass(kind, bases)}
    return [each for each in everything if type(each) in wanted]


def _members(module: Any, kind: str) -> list[tuple[str, Any]]:
    """Not through `named_parameters`, which wrappers such as FSDP give side effects."""
    return [(name, member) for name, member in list(vars(module).get(kind, {}).items()) if member is not None]


def _paths(modules: list[Any]) -> Iterator[tuple[str, Any]]:
    children = {id(child) for module in modules for _, child in _members(module, "_modules")}
    waiting = [(type(module).__name__, module) for module in reversed(modules) if id(module) not in children]
    seen = set()
    while waiting:
        path, module = waiting.pop()
        if id(module) not in seen:
            seen.add(id(module))
            yield path, module
            waiting += [(f"{path}.{name}", child) for name, child in reversed(_members(module, "_modules"))]


def _candidates(torch: Any) -> Iterator[tuple[str, str, Any]]:
    owners = _instances(torch.nn.Module, torch.optim.Optimizer)
    names: dict[int, str] = {}
    for path, module in _paths([each for each in owners if issubclass(type(each), torch.nn.Module)]):
        for name, parameter in _members(module, "_parameters"):
            name = names.setdefault(id(parameter), f"{path}.{name}")
            yield name, "parameter", parameter
            yield name, "gradient", parameter.grad if parameter.is_leaf else None
            yield name, "gradient", getattr(parameter, "main_grad", None)  # Megatron's
        for name, buffer in _members(module, "_buffers"):
            yield f"{path}.{name}", "buffer", buffer
    for optimizer in owners:
        if not issubclass(type(optimizer), torch.optim.Optimizer):
            continue
        for parameter, state in list(vars(optimizer).get("state", {}).items()):
            name = names.get(id(parameter), type(optimizer).__name__)
            yield name, "optimizer", parameter  # A master copy, unless a module has it too.
            yield name, "gradient", getattr(parameter, "grad", None) if getattr(parameter, "is_leaf", False) else None
            for key, value in list(state.items()) if isinstance(state, dict) else []:
                yield f"{name}.{key}", "optimizer", value


def each_tensor(torch: Any, take: Callable[[Named, Any], object]) -> None:
    """Each once. If the job changes its models meanwhile, some may be missing."""

    def walk() -> None:
        seen = set()
        for name, role, tensor in _candidates(torch):
            local = getattr(tensor, "_local_tensor", tensor)  # This rank's shard.
            if type(local) is not torch.Tensor and not isinstance(local, torch.nn.Parameter):
                continue
            with contextlib.suppress(RuntimeError):  # A sparse tensor has no address.
                device, address = str(local.device), local.data_ptr()
                size = min(local.numel() * local.element_size(), local.untyped_storage().nbytes())
                if address and size and (device, address) not in seen:
                    seen.add((device, address))
                    take(Named(name, role, device, address, size), tensor)

    with torch._C.DisableTorchFunction():
        harmless(walk)()
