"""JAX's traces, device memory profiles and failures."""

import gzip
import math
from collections.abc import Callable
from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax_device import counters, limit_bytes
from jax_recorders import failure, trace
from truth import Truth

DEPTH, WIDTH, ROWS = 4, 256, 4096

Weights = list[tuple[jax.Array, jax.Array]]


def layer(hidden: jax.Array, up: jax.Array, down: jax.Array) -> jax.Array:
    wide = jax.nn.gelu(hidden @ up)
    return hidden + wide @ down


def descend(apply: Callable[..., jax.Array], weights: Weights, batch: jax.Array) -> Weights:
    def loss(weights: Weights) -> jax.Array:
        hidden = batch
        for up, down in weights:
            hidden = apply(hidden, up, down)
        return jnp.mean(hidden**2)

    return jax.tree.map(lambda weight, slope: weight - 0.01 * slope, weights, jax.grad(loss)(weights))


def plain_step(weights: Weights, batch: jax.Array) -> Weights:
    return descend(layer, weights, batch)


def recomputed_step(weights: Weights, batch: jax.Array) -> Weights:
    return descend(jax.checkpoint(layer), weights, batch)


def plan_of(compiled: Any) -> dict[str, int]:
    analysis = compiled.memory_analysis()
    return {kind: getattr(analysis, f"{kind}_size_in_bytes") for kind in ("argument", "output", "alias", "temp")}


def training(truth: Truth) -> None:
    up = np.full((WIDTH, 4 * WIDTH), 0.001, np.float32)
    inputs = [(up, up.T.copy())] * DEPTH, np.ones((ROWS, WIDTH), np.float32)
    # Compiling under the Python tracer would make the trace many times as large.
    steps = {f"jit_{step.__name__}": jax.jit(step).lower(*inputs).compile() for step in (plain_step, recomputed_step)}
    truth.state(memory_analysis={name: plan_of(step) for name, step in steps.items()})
    with trace(truth, "jit_recomputed_step"):
        weights, batch = jax.device_put(inputs)
        for number, step in enumerate(2 * [*steps.values()]):
            with jax.profiler.StepTraceAnnotation("train", step_num=number):
                weights = jax.block_until_ready(step(weights, batch))


def keep_prediction(batch: jax.Array) -> jax.Array:
    return jnp.tanh(batch).block_until_ready()


def memory_profile(truth: Truth) -> None:
    """A series of profiles, with one more array kept before each."""
    batch = jnp.ones((ROWS, WIDTH))
    kept = []
    for step in range(3):
        kept.append(keep_prediction(batch))
        path = Path(f"step_{step}.prof.gz")
        jax.profiler.save_device_memory_profile(path)
        truth.append("profiles", {"file": path.name, **counters()})
        truth.require(b"keep_prediction" in gzip.decompress(path.read_bytes()), f"{path} names the leaking function")
    truth.state(leaked_bytes_per_step=batch.nbytes)


def full(truth: Truth) -> None:
    rows = int(0.3 * limit_bytes(truth)) >> 20

    @jax.jit
    def repeat_row(row: jax.Array) -> jax.Array:
        return jnp.broadcast_to(row, (rows, len(row)))

    mebibyte = np.ones(1 << 18, np.float32)
    compiled = repeat_row.lower(mebibyte).compile()
    kept = []
    with trace(truth, "repeat_row"), failure(truth, rows << 20):
        for _ in range(4):
            kept.append(compiled(mebibyte).block_until_ready())
    if truth.on_gpu:
        truth.require(len(kept) == 3, "the fourth array fails, being the first that the limit has no room for")


@jax.jit
def relax_pairs(points: jax.Array, turns: int) -> jax.Array:
    """A loop of unknown length keeps XLA from fusing the square away."""
    return jax.lax.fori_loop(0, turns, lambda _, pairs: jnp.tanh(pairs), points[:, None] - points).sum()


def program_too_large(truth: Truth) -> None:
    limit = limit_bytes(truth)
    points = np.ones(math.isqrt(limit // 2), np.float32)
    compiled = relax_pairs.lower(points, 2).compile()
    plan = plan_of(compiled)
    truth.state(memory_analysis={"jit_relax_pairs": plan})
    truth.require(plan["temp"] > limit, "the program's temporaries exceed the limit")
    with trace(truth, "relax_pairs"), failure(truth, plan["temp"]):
        compiled(points, 2).block_until_ready()
