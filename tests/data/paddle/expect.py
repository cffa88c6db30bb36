"""Print VisualDL's memory views of a trace, in the layout of `export --to visualdl`.

    expect.py TRACE

It needs the visualdl package, and for a .pb file paddlepaddle 2.6.
"""

import importlib.util
import json
import sys
import types
from typing import Any

# Only the profiler's part is loaded: the package as a whole needs a web server's dependencies.
spec = importlib.util.find_spec("visualdl")
assert spec and spec.submodule_search_locations
for name, folder in (("visualdl", ""), ("visualdl.component", "/component")):
    sys.modules[name] = types.ModuleType(name)
    sys.modules[name].__path__ = [spec.submodule_search_locations[0] + folder]
event_node = importlib.import_module("visualdl.component.profiler.parser.event_node")
memory_parser = importlib.import_module("visualdl.component.profiler.parser.memory_parser")
profiler_data = importlib.import_module("visualdl.component.profiler.profiler_data")


def load(path: str) -> Any:
    if path.endswith(".pb"):
        return importlib.import_module("paddle.profiler").load_profiler_result(path)
    with open(path) as file:
        content = json.load(file)
    content.setdefault("span_indx", "0")  # Paddle 3 spells it span_index, which stops VisualDL.
    return content


def main() -> None:
    out, sys.stdout = sys.stdout, sys.stderr  # VisualDL prints advice.
    trees = event_node.ProfilerResult(load(sys.argv[1])).get_data()
    parser = memory_parser.MemoryParser()
    parser.parse({thread: trees[thread] for thread in sorted(trees, key=int)})
    data = profiler_data.ProfilerData.__new__(profiler_data.ProfilerData)
    data.__dict__.update(vars(parser), memory_parser=parser)

    def views(unit: str, low: float, high: float, search: str) -> dict[str, Any]:
        places = {
            place: {
                "curve": data.get_memory_curve(place, unit),
                "events": data.get_memory_events(place, low, high, search, unit),
                "operators": data.get_op_memory_events(place, search),
            }
            for place in list(parser.memory_curve)
        }
        return {"devices": data.get_memory_devices(), "places": places}

    json.dump({"all": views("us", 0, float("inf"), ""), "filtered": views("ms", 1, 30, "conv")}, out)


if __name__ == "__main__":
    main()
