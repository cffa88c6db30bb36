"""What queries return. Each has the fields of the command's JSON, and prints as the command does."""

import json
from collections.abc import Mapping
from typing import Any, TypeVar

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


def ask_for(
    kind: type[R],
    call: Call,
    name: str,
    job: _native.Job,
    flags: Mapping[str, Any],
    baseline: _native.Job | None = None,
) -> R:
    document, text = call.ask(name, job, flags, lambda answer: (answer.json().decode(), answer.text()), baseline)
    result = load(kind, json.loads(document))
    vars(result).update(notes=call.notes(), _json=document, _text=text.decode(errors="replace"), _origin=call.origin)
    call.review(*result._inputs())
    return result


class Analysis(Result, records.AnalyzeAnswer):
    """From `analyze` and `merge`."""

    @property
    def pools(self) -> list[records.Pool]:
        """Those of all traces."""
        return [pool for trace in self.traces for pool in trace.pools]

    def table(self) -> Table:
        """A row for each pool, with its path and rank."""
        call = Call({})
        return call.ask("merge", call.job(self), {}, lambda answer: Table(answer, self.notes))


class OomDiagnosis(Result, records.OomAnswer): ...


class Growth(Result, records.GrowthAnswer): ...


class WhatIf(Result, records.WhatIfAnswer): ...


class Prediction(Result, records.PredictAnswer): ...


class Advice(Result, records.AdviseAnswer): ...


class Modules(Result, records.ModulesAnswer): ...


class Cost(Result, records.CostAnswer): ...


class StaticPlan(Result, records.PlanAnswer): ...


class Ranks(Result, records.RanksAnswer): ...


class Diff(Result, records.DiffAnswer):
    def _inputs(self) -> list[records.Input]:
        return [self.old, self]


class Check(Result, records.CheckAnswer):
    """True only if it passed, so that `assert check(...)` is a gate."""

    def __bool__(self) -> bool:
        return self.verdict == "passed"

    def _inputs(self) -> list[records.Input]:
        return [self] if self.old is None else [self.old, self]
