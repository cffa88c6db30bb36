"""A bounded profiler trace of PyTorch on a CPU, which starts at the first call of a module.

Building or loading a model would fill a trace, and mapped weights never pass the allocator. So the
trace states the size of the weights that exist when it starts.
"""

from __future__ import annotations

import ctypes
import importlib
import json
import os
import sys
import threading
import time
import traceback
import warnings
import weakref
from collections.abc import Callable
from typing import Any

from .imports import when_imported
from .process import KEY
from .safety import harmless, is_compiling, surround
from .source import Owner, Source
from .tensors import Named, each_tensor

_MOST_STEPS = 5
_MOST_MODULE_CALLS = 10_000
_MOST_MODULE_CALLS_OF_ONE_STEP = 50_000
_MOST_SECONDS = 60


def may_have_a_gpu(torch: Any) -> bool:
    """Asking PyTorch would fix the visible devices, and forbid a later fork."""
    if os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1"):
        return False
    if not torch.version.cuda:
        return bool(torch.version.hip) and os.path.exists("/dev/kfd")
    try:
        ctypes.CDLL("libcuda.so.1")
    except OSError:
        return False
    return True


class CpuTrace(Source):
    needs_main_thread = True

    def __init__(self, owner: Owner, torch: Any) -> None:
        self._owner, self._torch = owner, torch
        self._profiler: Any = None
        self._older: list[tuple[Named, weakref.ref[Any] | None]] = []
        self._covers_inference = self._covers_training = False
        self._calls = self._steps = 0
        self._deadline = 0.0
        self._module_hook = torch.nn.modules.module.register_module_forward_pre_hook(self._before_module)
        optimizers = importlib.import_module("torch.optim.optimizer")
        self._undo: list[Callable[[], None]] = [self._module_hook.remove, optimizers.register_optimizer_step_post_hook(self._after_optimizer).remove]
        # A process runs one profiler at a time, and the job's own comes first.
        self._precede("torch.autograd.profiler", "profile", "__init__", self._give_way)
        self._precede("cProfile", "Profile", "enable", self._give_way)
        self._precede("torch._dynamo.eval_frame", "OptimizeContext", "__init__", self._before_compiling)
        self._precede("torch._dynamo.output_graph", "OutputGraph", "__init__", self._before_compiling)
        self._undo.append(surround(torch.export, "export", before=harmless(self._before_compiling)))

    def _precede(self, module_name: str, class_name: str, method: str, action: Callable[[], None]) -> None:
        def patch(module: Any) -> None:
            self._undo.append(surround(getattr(module, class_name), method, before=harmless(action)))

        self._undo.append(when_imported(module_name, harmless(patch)))

    def close(self, in_forked_child: bool) -> None:
        for undo in self._undo:
            undo()
        if self._profiler and in_forked_child:  # Stopping it there could wait for a thread that is gone.
            sys.setprofile(None)
            self._torch.autograd._enable_record_function(False)

    def before_fork(self) -> None:
        """The child may be a rank, which can start no profiler beside the one that it inherits."""
        is_for_a_loader = any(frame.f_code.co_filename.endswith("dataloader.py") for frame, _ in traceback.walk_stack(None))
        if self._steps == 0 and not is_for_a_loader:
            self._give_way()

    def _give_way(self) -> None:
        if self._profiler:
            self._covers_training = self._steps > 0
            self._owner.dump("interrupted", self)

    def _before_compiling(self) -> None:
        """The compiler cannot take a hook on modules, so a compiled job is traced from its second step."""
        self._module_hook.remove()
        if self._steps == 0:
            self._give_way()

    def _before_module(self, module: Any, _inputs: object) -> None:
        if threading.current_thread() is threading.main_thread():
            harmless(self._count_call)(module)

    def _count_call(self, module: Any) -> None:
        # An evaluation may come first, and must not use up the trace of the training.
        trains = module.training and self._torch.is_grad_enabled()
        is_new = not self._covers_training if trains else not self._covers_inference
        if is_new and self._is_model(module):
            self._cover(trains)
        self._calls += 1
        if self._covers_training:
            is_over = self._calls > (_MOST_MODULE_CALLS if self._steps else _MOST_MODULE_CALLS_OF_ONE_STEP)
        else:
            is_over = self._calls > _MOST_MODULE_CALLS or time.monotonic() > self._deadline
        if self._profiler and is_over:
            self._owner.dump("bounded", self)

    def _is_model(self, module: Any) -> bool:
        """A data loader's transforms are modules too."""
        return self._torch.utils.data.get_worker_info() is None and next(module.parameters(), None) is not None

    def _after_optimizer(self, *_arguments: Any) -> None:
        if not is_compiling(self._torch) and threading.current_thread() is threading.main_thread():
            harmless(self._count_step)()

    def _count_step(self) -> None:
        if not self._covers_training:
            self._cover(trains=True)
        elif self._profiler:
            self._steps += 1
            if self._steps >= _MOST_STEPS or (self._steps >= 2 and time.monotonic() > self._deadline):
                self._owner.dump("bounded", self)

    def _cover(self, trains: bool) -> None:
        if not self._profiler:
            if self._torch.autograd._profiler_enabled() or sys.getprofile():
                return
            self._start()
        self._covers_inference, self._covers_training = True, trains
        self._calls = self._steps = 0
        self._deadline = time.monotonic() + _MOST_SECONDS

    def _start(self) -> None:
        self._owner.begin(self)
        self._older = []
        each_tensor(self._torch, self._note_older)
        os.environ.setdefault("KINETO_LOG_LEVEL", "6")  # It would write to the job's standard error.
        profilers = self._torch.profiler
        profiler = profilers.profile(activities=[profilers.ProfilerActivity.CPU], profile_memory=True, with_stack=True)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            profiler.start()
        self._profiler = profiler

    def _note_older(self, named: Named, tensor: Any) -> None:
        self._older.append((named, weakref.ref(tensor) if named.role == "gradient" else None))

    def dump(self, reason: str) -> None:
        if not self._profiler or threading.current_thread() is not threading.main_thread():
            return
        profiler, self._profiler = self._profiler, None
        if self._covers_training:
            self._module_hook.remove()
        self._owner.process.update_rank()
        facts = self._owner.process.facts(reason, torch=str(self._torch.__version__))
        # Older gradients have usually been replaced by ones that the profiler saw.
        lasting = [named for named, gradient in self._older if gradient is None or gradient() is not None]
        facts["older_tensors"] = [named._asdict() for named in lasting if named.device == "cpu"]
        facts["tensors"] = tensors = list[dict[str, object]]()
        each_tensor(self._torch, lambda named, _: tensors.append(named._asdict()))
        profiler.add_metadata_json(KEY, json.dumps(facts))
        profiler.stop()
        with self._owner.folder.writing(reason, ".pt.trace.json.gz") as path:
            profiler.export_chrome_trace(path)
