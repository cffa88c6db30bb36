"""Profile two training steps with PaddlePaddle, and save them as JSON and as protobuf.

    record.py PREFIX [eager|static]
"""

import sys
from collections.abc import Callable

import numpy as np
import paddle
from paddle import nn, profiler


def network() -> nn.Layer:
    return nn.Sequential(nn.Conv2D(3, 4, 3, padding=1), nn.ReLU(), nn.Flatten(), nn.Linear(1024, 10))


def eager_step() -> Callable[[], None]:
    net = network()
    optimizer = paddle.optimizer.Momentum(parameters=net.parameters())

    def step() -> None:
        loss = net(paddle.randn([4, 3, 16, 16])).square().mean()
        loss.backward()
        optimizer.step()
        optimizer.clear_grad()

    return step


def static_step() -> Callable[[], None]:
    paddle.enable_static()
    loss = network()(paddle.static.data("x", [4, 3, 16, 16])).square().mean()
    paddle.optimizer.Momentum().minimize(loss)
    executor = paddle.static.Executor()
    executor.run(paddle.static.default_startup_program())
    return lambda: executor.run(feed={"x": np.ones([4, 3, 16, 16], "float32")}, fetch_list=[loss])


def save(finished: profiler.Profiler) -> None:
    for form in ("json", "pb"):
        finished.export(f"{sys.argv[1]}.paddle_trace.{form}", form)


def main() -> None:
    paddle.set_device("cpu")
    step = static_step() if sys.argv[2:] == ["static"] else eager_step()
    targets = [profiler.ProfilerTarget.CPU]
    with profiler.Profiler(targets=targets, on_trace_ready=save, profile_memory=True) as run:
        for _ in range(2):
            step()
            run.step()
    run.summary(views=[profiler.SummaryView.MemoryView])


if __name__ == "__main__":
    main()
