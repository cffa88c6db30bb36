#include "tools/generate/stacks.hpp"

#include <fmt/format.h>

namespace memprof::generate {

std::vector<frame> stack_of(training_run const& run, std::size_t op, bool frees) {
  constexpr std::string_view module_py =
      "/opt/venv/lib/python3.12/site-packages/torch/nn/modules/module.py";
  constexpr std::string_view model_py = "/workspace/model.py";
  constexpr std::string_view train_py = "/workspace/train.py";
  auto const& made = run.ops()[op];

  std::vector<frame> stack;
  auto const native = [&](std::string name, std::string_view file = "??") {
    stack.push_back({std::move(name), file, 0});
  };
  auto const module_call = [&](std::int64_t line, std::string_view function = "forward") {
    stack.push_back({std::string{function}, model_py, line});
    stack.push_back({"_call_impl", module_py, 1784});
    stack.push_back({"_wrapped_call_impl", module_py, 1773});
  };

  native("torch::unwind::unwind()");
  native("torch::CapturedTraceback::gather(bool, bool, bool)");
  native("torch::cuda::(anonymous namespace)::gather_with_cpp()", "memory_snapshot.cpp");
  native(fmt::format("c10::cuda::CUDACachingAllocator::Native::DeviceCachingAllocator::{}",
                     frees ? "free(Block*)" : "malloc(signed char, unsigned long, CUstream_st*)"),
         "CUDACachingAllocator.cpp");
  if (frees) {
    native("c10::StorageImpl::~StorageImpl()", "");
    native("c10::TensorImpl::~TensorImpl()");
  } else {
    native("at::detail::empty_generic(c10::ArrayRef<long>, c10::Allocator*)");
    native("at::detail::empty_cuda(c10::ArrayRef<long>, c10::ScalarType)");
  }
  if (made.is_backward) {  // On autograd's own thread, which runs no Python.
    native(fmt::format("torch::autograd::generated::{}::apply()", made.function));
    native("torch::autograd::Node::operator()(std::vector<at::Tensor>&&)", "");
    native("torch::autograd::Engine::evaluate_function(std::shared_ptr<GraphTask>&, Node*)");
    native("torch::autograd::Engine::thread_main(std::shared_ptr<GraphTask> const&)");
    native("execute_native_thread_routine", "thread48.o");
    native("__clone");
    return stack;
  }
  native(fmt::format("at::native::{}(at::Tensor const&)", made.function));
  native(fmt::format("at::_ops::{}::call(at::Tensor const&)", made.function));
  native(fmt::format("torch::autograd::THPVariable_{}(_object*, _object*)", made.function));
  module_call(made.line, made.caller);
  module_call(61);
  module_call(24);
  stack.push_back({"train_step", train_py, 48});
  stack.push_back({"main", train_py, 112});
  stack.push_back({"<module>", train_py, 130});
  native("Py_RunMain", "main.c");
  native("__libc_start_main");
  native("_start");
  return stack;
}

}  // namespace memprof::generate
