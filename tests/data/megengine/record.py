"""Dump MegEngine's static memory plan of a small network into a folder named after it.

    record.py cnn|residual|twins|dynamic
"""

import io
import sys

import megengine as mge
import megengine.functional as F
import megengine.module as M
import numpy as np
from megengine.core.tensor import megbrain_graph
from megengine.jit import trace
from megengine.utils import comp_graph_tools


class Residual(M.Module):
    def __init__(self) -> None:
        super().__init__()
        self.stem = M.Conv2d(3, 16, 1)
        self.first = M.ConvBnRelu2d(16, 16, 1)
        self.second = M.ConvBnRelu2d(16, 16, 1)
        self.head = M.Linear(16, 10)

    def forward(self, x: mge.Tensor) -> mge.Tensor:
        x = self.stem(x)
        x = F.relu(x + self.first(x))
        x = F.relu(x + self.second(x))
        return F.softmax(self.head(x.mean(axis=(2, 3))))


def cnn() -> M.Module:
    return M.Sequential(
        M.Conv2d(3, 16, 3, padding=1), M.BatchNorm2d(16), M.ReLU(), M.MaxPool2d(2),
        M.Conv2d(16, 32, 3, padding=1), M.ReLU(), M.Conv2d(32, 8, 1),
    )


def twins() -> M.Module:
    """Equal layers, so that several different sets of chunks reach the peak."""
    return M.Sequential(*(M.Conv2d(3, 3, 3, padding=1, bias=False) for _ in range(4)))


def main() -> None:
    name = sys.argv[1]
    net = {"cnn": cnn, "residual": Residual, "twins": twins, "dynamic": twins}[name]()
    net.eval()
    data = np.ones([1, 3, 56, 56], "float32")
    forward = trace(lambda x: net(x), symbolic=True, capture_as_const=True)
    forward(mge.Tensor(data))
    model = io.BytesIO()
    forward.dump(model, arg_names=["data"], keep_opr_name=name != "residual")
    model.seek(0)
    loaded = megbrain_graph.load_graph(model)
    if name == "dynamic":  # An input of unknown shape leaves nothing to plan but the weights.
        outputs, inputs = comp_graph_tools.convert_inputs(loaded.output_vars_list)
        inputs["data"].set_value(mge.Tensor(data)._dev_tensor())
    else:
        outputs, _ = comp_graph_tools.embed_inputs(loaded.output_vars_list, [data])
    loaded.graph.options.graph_opt_level = 0
    compiled = loaded.graph.compile(outputs)
    compiled.get_static_memory_alloc_info(name)  # After compiling, before the first run.
    compiled.execute()
    compiled.wait()


if __name__ == "__main__":
    main()
