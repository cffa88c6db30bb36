"""Records the files in this folder with JAX, and what its memory_analysis() says of them.

The tests name lines of `block`, so keep those where they are. Run ask_xprof.py afterwards.
"""

import functools
import gzip
import json
import os
import pathlib
import tempfile
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

HERE = pathlib.Path(__file__).parent
BATCH, LENGTH, WIDTH, LAYERS = 4, 256, 32, 3


def block(x: Any, weights: Any) -> Any:
    q, k, v = x @ weights["q"], x @ weights["k"], x @ weights["v"]
    scores = jnp.einsum("bqd,bkd->bqk", q, k)
    attention = jax.nn.softmax(scores)
    x = x + attention @ v
    hidden = jnp.tanh(x @ weights["up"])
    return x + hidden @ weights["down"]


def unrolled(layer: Any, weights: Any, x: Any) -> Any:
    for index in range(LAYERS):
        x = layer(x, {name: stack[index] for name, stack in weights.items()})
    return jnp.mean(x**2)


def scanned(layer: Any, weights: Any, x: Any) -> Any:
    x, _ = jax.lax.scan(lambda x, each: (layer(x, each), None), x, weights)
    return jnp.mean(x**2)


def training_step(name: str, loss: Any, layer: Any) -> Any:
    def step(weights: Any, x: Any) -> Any:
        grads = jax.grad(functools.partial(loss, layer))(weights, x)
        return jax.tree.map(lambda w, g: w - 0.1 * g, weights, grads)

    step.__name__ = name
    return step


def record(folder: pathlib.Path) -> None:
    os.environ["XLA_FLAGS"] = f"--xla_dump_to={folder} --xla_dump_hlo_as_proto"
    jax.config.update("jax_hlo_source_file_canonicalization_regex", ".*/")
    shapes = dict.fromkeys("qkv", (WIDTH, WIDTH))
    shapes |= {"up": (WIDTH, 4 * WIDTH), "down": (4 * WIDTH, WIDTH)}
    weights = {k: np.zeros((LAYERS, *s), np.float32) for k, s in shapes.items()}
    x = np.ones((BATCH, LENGTH, WIDTH), np.float32)

    compiled, figures = [], {}
    for name, loss, layer, donated in (
        ("plain", unrolled, block, (0,)),
        ("remat", unrolled, jax.checkpoint(block), (0,)),
        ("scan", scanned, block, ()),
        ("scan_remat", scanned, jax.checkpoint(block), ()),
    ):
        step = jax.jit(training_step(name, loss, layer), donate_argnums=donated)
        compiled.append(step.lower(weights, x).compile())
        said: Any = compiled[-1].memory_analysis()
        kinds = ("argument", "output", "alias", "temp")
        figures[f"jit_{name}"] = {k: getattr(said, f"{k}_size_in_bytes") for k in kinds}
    (HERE / "memory_analysis.json").write_text(json.dumps(figures, indent=1) + "\n")

    options = jax.profiler.ProfileOptions()
    options.python_tracer_level = 0
    options.host_tracer_level = 1
    with jax.profiler.trace(folder, profiler_options=options):
        for each in compiled:
            jax.block_until_ready(each(weights, x))

    for name, pattern in {
        "steps.xplane.pb": "**/*.xplane.pb",
        "scan.after_optimizations.hlo.pb": "*.jit_scan.*after_optimizations.hlo.pb",
        "scan.before_optimizations.hlo.pb": "*.jit_scan.before_optimizations.hlo.pb",
    }.items():
        (path,) = folder.glob(pattern)
        data = path.read_bytes()
        host = os.uname().nodename.encode()
        field = bytes([0x22, len(host)])  # XSpace.hostnames
        data = data.replace(field + host, field + b"x" * len(host))
        (HERE / f"{name}.gz").write_bytes(gzip.compress(data, mtime=0))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        record(pathlib.Path(scratch))
