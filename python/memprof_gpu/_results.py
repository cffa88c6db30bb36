"""What queries return. Each has the fields of the command's JSON, and prints as the command does."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, TypeVar

from . import _display, _native, records
from ._call import Call
from ._loading import load
from ._options import Path
from ._saving import Origin
from ._table import Table

R = TypeVar("R", bound="Result")


class Result(records.Input):
    """`str` gives the command's text. It can be pickled."""

    notes: list[str]
    """What the command says on standard error, such as that it passed over some files."""
    _json: str
    _text: str
    _origin: Origin

    def to_json(self) -> str:
        return self._json

    def save(self, path: Path) -> None:
        """Writes the JSON. That of `analyze` is a saved result, which the command line reads too."""
        self._origin.save(path, self._json, "json")

    def _inputs(self) -> list[records.Input]:
        return [self]

    def __repr__(self) -> str:
        return self._text.rstrip("\n")

    def _repr_html_(self) -> str:
        return _display.preformatted(repr(self))


def result_of(kind: type[R], call: Call, answer: _native.Rendering, notes: Sequence[str] = ()) -> R:
    document = answer.json.decode()
    result = load(kind, json.loads(document))
    vars(result).update(notes=[*notes, *call.notes()], _json=document, _text=answer.text.decode(errors="replace"))
    vars(result).update(_origin=call.origin)
    call.review(*result._inputs())
    return result


@dataclass(frozen=True, repr=False)
class Analysis(Result):
    """From `analyze` and `merge`."""

    selection: str
    traces: list[records.AnalyzedTrace]

    @property
    def pools(self) -> list[records.Pool]:
        """Those of all traces."""
        return [pool for trace in self.traces for pool in trace.pools]

    def table(self) -> Table:
        """A row for each pool, with its path and rank."""
        call = Call({})
        job = call.job(self)
        return Table(call.run(lambda: _native.pools(job)), self.notes)


@dataclass(frozen=True, repr=False)
class OomDiagnosis(Result):
    ooms: list[records.Oom]
    groups: list[records.OomGroup]
    peaks: list[records.PeakState]


@dataclass(frozen=True, repr=False)
class Growth(Result):
    leaks: list[records.Leak]
    pools: list[records.PoolGrowth]


@dataclass(frozen=True, repr=False)
class WhatIf(Result):
    pools: list[records.PoolReplay]


@dataclass(frozen=True, repr=False)
class Comparison(Result):
    options: str
    caveats: list[records.Caveat]


@dataclass(frozen=True, repr=False)
class Ranks(Comparison):
    outliers: list[records.Outlier]
    groups: list[records.RankGroup]
    pools: list[records.RankedPool]


@dataclass(frozen=True, repr=False)
class Diff(Comparison):
    old: records.ComparedInput
    pools: list[records.PoolChange]

    def _inputs(self) -> list[records.Input]:
        return [self.old, self]


@dataclass(frozen=True, repr=False)
class Check(Comparison):
    """True only if it passed, so that `assert check(...)` is a gate."""

    verdict: Literal["passed", "failed", "inconclusive"]
    old: records.ComparedInput | None
    pools: list[records.CheckedPool]

    def __bool__(self) -> bool:
        return self.verdict == "passed"

    def _inputs(self) -> list[records.Input]:
        return [self] if self.old is None else [self.old, self]
