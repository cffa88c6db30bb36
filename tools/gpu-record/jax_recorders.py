"""JAX's recorders, each as a `with` block that saves its file and the truth beside it."""

import gzip
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import jax
from jax_device import counters
from truth import NotAsPlanned, Truth


@contextmanager
def trace(truth: Truth, module: str) -> Iterator[None]:
    """`module` names a compiled function that the block runs."""
    try:
        with jax.profiler.trace("logs"):
            yield
            truth.state(at_end=counters())
    finally:
        (path,) = Path("logs").rglob("*.xplane.pb")
        data = path.read_bytes()
        Path("trace.xplane.pb.gz").write_bytes(gzip.compress(data))
    truth.require(module.encode() in data, f"the trace names {module}")
    if truth.on_gpu:
        truth.require(b"MemoryAllocation" in data, "the trace has the allocator's events")


@contextmanager
def failure(truth: Truth, request: int) -> Iterator[None]:
    """The block must run out of memory."""
    try:
        yield
    except (jax.errors.JaxRuntimeError, ValueError) as error:
        if "RESOURCE_EXHAUSTED" not in str(error):
            raise
        truth.add_failure(error, verdict="full", fatal=True, requested_bytes=request, **counters())
    else:
        raise NotAsPlanned(f"a request of {request} bytes did not fail")
