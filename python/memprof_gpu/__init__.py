"""Where accelerator memory went: the answers of the `memprof-gpu` program, as typed records and Arrow tables."""

from . import _native, records
from ._errors import (
    BackendError,
    Error,
    IncompleteWarning,
    InputError,
    OutputError,
    UsageError,
    VerifyError,
)
from ._options import Options, Progress
from ._queries import (
    advise,
    analyze,
    blocks,
    check,
    cost,
    diff,
    events,
    export,
    growth,
    live,
    merge,
    modules,
    oom,
    pack,
    plan,
    predict,
    ranks,
    report,
    sites,
    timeline,
    whatif,
)
from ._recording import Recording, record
from ._report import Report
from ._results import (
    Advice,
    Analysis,
    Check,
    Cost,
    Diff,
    Growth,
    Modules,
    OomDiagnosis,
    Prediction,
    Ranks,
    Result,
    StaticPlan,
    WhatIf,
)
from ._sources import InMemory
from ._table import Table

__version__ = _native.version()

__all__ = [
    "Advice",
    "Analysis",
    "BackendError",
    "Check",
    "Cost",
    "Diff",
    "Error",
    "Growth",
    "InMemory",
    "IncompleteWarning",
    "InputError",
    "Modules",
    "OomDiagnosis",
    "Options",
    "OutputError",
    "Prediction",
    "Progress",
    "Ranks",
    "Recording",
    "Report",
    "Result",
    "StaticPlan",
    "Table",
    "UsageError",
    "VerifyError",
    "WhatIf",
    "advise",
    "analyze",
    "blocks",
    "check",
    "cost",
    "diff",
    "events",
    "export",
    "growth",
    "live",
    "merge",
    "modules",
    "oom",
    "pack",
    "plan",
    "predict",
    "ranks",
    "record",
    "records",
    "report",
    "sites",
    "timeline",
    "whatif",
]

# Tracebacks and pickles then name each class by the path that will last.
for _name in __all__:
    if isinstance(globals()[_name], type):
        globals()[_name].__module__ = __name__
