"""The device as JAX sees it."""

from typing import Any

import jax
import jax.numpy as jnp
from truth import Truth


def start(truth: Truth) -> None:
    device = jax.devices()[0]
    truth.state(jax=jax.__version__, device=device.device_kind, platform=device.client.platform_version)
    truth.settle_device(device.platform in ("gpu", "cuda") and int(jnp.arange(1000).sum()) == 499_500)
    truth.state(at_start=counters())


def counters() -> dict[str, Any]:
    """A CPU has no `memory_stats`."""
    live = sum(array.nbytes for array in jax.live_arrays())
    return {"live_array_bytes": live, "memory_stats": jax.devices()[0].memory_stats()}


def limit_bytes(truth: Truth) -> int:
    """On a CPU it is beyond any address space, so that a share of it fails at once and fills nothing."""
    return jax.devices()[0].memory_stats()["bytes_limit"] if truth.on_gpu else 1 << 52
