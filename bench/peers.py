"""What each peer does with a trace. Usage: peers.py NAME FILE, in the environment that speed.py makes."""

import gc
import importlib
import importlib.util
import json
import os
import pickle
import sys
import types


def xprof(path: str) -> object:
    convert = importlib.import_module("xprof.convert.raw_to_tool_data")
    profile, _ = convert.xspace_to_tool_data([path], "memory_profile", {"use_saved_result": False})
    return profile


def visualdl(path: str) -> object:
    """Loads the trace, builds its tree and parses its memory events, without the web server."""
    spec = importlib.util.find_spec("visualdl")
    assert spec and spec.submodule_search_locations
    for name, folder in (("visualdl", ""), ("visualdl.component", "/component")):
        sys.modules[name] = types.ModuleType(name)
        sys.modules[name].__path__ = [spec.submodule_search_locations[0] + folder]
    nodes, memory = (importlib.import_module(f"visualdl.component.profiler.parser.{name}")
                     for name in ("event_node", "memory_parser"))
    with open(path) as file:
        trees = nodes.ProfilerResult({"span_indx": "0"} | json.load(file)).get_data()
    parser = memory.MemoryParser()
    parser.parse(trees)
    return parser.memory_curve and (trees, parser)


def bare_load(path: str) -> object:
    """The least that any Python tool pays."""
    gc.disable()
    with open(path, "rb") as file:
        return pickle.load(file) if path.endswith(".pickle") else json.load(file)


if __name__ == "__main__":
    kept = {"xprof": xprof, "VisualDL": visualdl, "pickle.load": bare_load, "json.load": bare_load}[sys.argv[1]](sys.argv[2])
    os._exit(0 if kept else 1)  # Freeing it all is not part of the work.
