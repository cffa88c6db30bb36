"""The process of one case: one_case.py NAME. It leaves its files in the current folder."""

import importlib
import sys

from cases import CASES
from truth import Truth


def main(name: str) -> None:
    case, truth = CASES[name], Truth()
    module, function = case.function.split(".")
    try:
        importlib.import_module(f"{case.framework}_device").start(truth)
        getattr(importlib.import_module(module), function)(truth, **case.arguments)
    except Exception as error:
        truth.state(error=f"{type(error).__name__}: {error}")
        raise


if __name__ == "__main__":
    main(sys.argv[1])
