"""Writes what xprof's memory viewer says of each module in steps.xplane.pb.gz."""

import gzip
import json
import pathlib
import tempfile

from xprof.convert import raw_to_tool_data

HERE = pathlib.Path(__file__).parent
KEYS = {
    "peak_bytes": "peakHeapMib",
    "total_bytes": "totalBufferAllocationMib",
    "argument_bytes": "entryComputationParametersMib",
    "unpadded_peak_bytes": "peakUnpaddedHeapMib",
}


def ask(folder: pathlib.Path) -> None:
    trace = folder / "steps.xplane.pb"
    trace.write_bytes(gzip.decompress((HERE / "steps.xplane.pb.gz").read_bytes()))
    raw_to_tool_data.xspace_to_tool_names([str(trace)])  # Writes a file for each module.
    figures = {}
    for path in sorted(folder.glob("*.hlo_proto.pb")):
        name = path.name.removesuffix(".hlo_proto.pb")
        options = {"module_name": name, "memory_space": "0"}
        data, _ = raw_to_tool_data.xspace_to_tool_data([str(trace)], "memory_viewer", options)
        view = json.loads(data)
        figures[name] = {ours: round(view[theirs] * 2**20) for ours, theirs in KEYS.items()}
    (HERE / "memory_viewer.json").write_text(json.dumps(figures, indent=1) + "\n")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        ask(pathlib.Path(scratch))
