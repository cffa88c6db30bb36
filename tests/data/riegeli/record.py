"""Records the files in this folder with JAX 0.12.1 and array-record 0.10.0.

JAX's CPU allocator reports nothing to the profiler, so annotations stand in for its events.
Everything else in that file is JAX's own. It writes neither the host's name nor the user's paths.
"""

import gzip
import pathlib
import tempfile
import time
from typing import Any

import jax
import jax.numpy as jnp
from array_record.python.array_record_module import ArrayRecordWriter

HERE = pathlib.Path(__file__).parent
MIB = 1 << 20


def keep(path: pathlib.Path, name: str) -> None:
    """Both writers pad their files with zeros, which gzip takes out."""
    (HERE / f"{name}.xplane.riegeli.gz").write_bytes(gzip.compress(path.read_bytes(), mtime=0))


def report(event: str, address: int, size: int) -> None:
    with jax.profiler.TraceAnnotation(
        event, allocator_name="GPU_0_bfc", addr=address, allocation_bytes=size
    ):
        pass


@jax.jit
def step(weights: Any) -> Any:
    return jnp.tanh(weights @ weights)


def train(weights: Any) -> None:
    with jax.profiler.TraceAnnotation("fit"):
        report("MemoryAllocation", 0x1000, 10 * MIB)
        for number, size in enumerate((1 * MIB, 2 * MIB, 4 * MIB, 3 * MIB)):
            with jax.profiler.StepTraceAnnotation("train", step_num=number):
                weights = step(weights).block_until_ready()
                report("MemoryAllocation", 0x2000, size)
                time.sleep(2.7)  # The profiler starts a record every few seconds.
                report("MemoryDeallocation", 0x2000, size)


def record_continuously(folder: pathlib.Path) -> None:
    options = jax.profiler.ProfileOptions()
    options.python_tracer_level = 0
    options.advanced_configuration = {"enable_continuous_profiling": True}
    weights = step(jnp.ones((64, 64))).block_until_ready()
    for name, work in {
        "jax": lambda: train(weights),
        "jax_later": lambda: report("MemoryAllocation", 0x3000, 5 * MIB),
    }.items():
        with jax.profiler.trace(folder / name, profiler_options=options):
            work()
        (path,) = (folder / name).glob("**/*.xplane.riegeli")
        keep(path, name)


def wrap(path: pathlib.Path, name: str, options: str, records: list[bytes]) -> None:
    writer = ArrayRecordWriter(str(path), f"group_size:8,{options}")
    for record in records:
        writer.write(record)
    writer.close()
    keep(path, name)


def wrap_a_trace(path: pathlib.Path) -> None:
    trace = (HERE.parent / "xplane" / "mlp_steps.xplane.pb").read_bytes()
    # An empty plane and a warning of 50,000 bytes, so that the trace lies across two blocks.
    filler = b"\x0a\x08\x12\x06filler" + b"\x1a\xd0\x86\x03" + b"x" * 50_000
    for compression in ("uncompressed", "zstd", "snappy"):
        wrap(path, compression, compression, [filler, trace])
    wrap(path, "transposed", "transpose", [filler])
    wrap(path, "data_set", "zstd", [b"A line of text to train on."])


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        record_continuously(pathlib.Path(scratch))
        wrap_a_trace(pathlib.Path(scratch) / "records")
