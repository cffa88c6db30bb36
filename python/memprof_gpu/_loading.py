"""Turns parsed JSON into records, by their annotations."""

import dataclasses
import functools
import types
import typing
from collections.abc import Callable
from typing import Any, TypeVar

T = TypeVar("T")
_Loader = Callable[[Any], Any]


def load(kind: type[T], document: object) -> T:
    loader = _loader(typing.cast(Any, kind))
    assert loader is not None
    return typing.cast(T, loader(document))


@functools.cache
def _loader(kind: Any) -> _Loader | None:
    """None for what JSON already has in the right form."""
    if isinstance(kind, type) and dataclasses.is_dataclass(kind):
        fields = [(each.name, _loader(typing.cast(Any, each.type))) for each in dataclasses.fields(kind)]
        return lambda record: kind(*[inner(record.get(name)) if inner else record.get(name) for name, inner in fields])
    origin = typing.get_origin(kind)
    if origin not in (list, types.UnionType) or not (inner := _loader(typing.get_args(kind)[0])):
        return None
    if origin is types.UnionType:
        return lambda value: None if value is None else inner(value)
    return lambda values: [inner(value) for value in values]
