#include "replay/sites/frame_cues.hpp"

#include <algorithm>

#include "model/torch_names.hpp"
#include "replay/sites/frames.hpp"

namespace memprof::replay {
namespace {

using words = std::initializer_list<std::string_view>;

/// Many frames can share one long name, so only so much of it is searched.
constexpr std::size_t longest_name = 256;

std::string_view ends_of(std::string_view path) {
  return path.substr(path.size() - std::min(path.size(), longest_name));
}

bool has_any(std::string_view text, words parts) {
  return std::ranges::any_of(
      parts, [text](auto part) { return text.find(part) != std::string_view::npos; });
}

bool is_any(std::string_view text, words names) { return std::ranges::count(names, text) > 0; }

bool is_python(std::string_view file) { return file.ends_with(".py") || file.starts_with('<'); }

/// Of C++, or of a span, which has no file.
frame_cues native_cues(std::string_view name, bool is_span) {
  if (is_span && calls_a_module({}, name)) return {call_kind::module};
  if (name.starts_with(model::optimizer_step_prefix)) return {call_kind::optimizer_step};
  if (is_backward_node(name) ||
      has_any(name, {"torch::autograd::Engine::", "torch::autograd::CopySlices",
                     "torch::autograd::CopyBackwards", "torch::autograd::CppNode"})) {
    return {call_kind::backward};
  }
  if (name == "CompiledFunction" || name.starts_with("Torch-Compiled Region"))
    return {call_kind::model_code};
  // A profiler trace has no Python on autograd's threads.
  if (is_span &&
      has_any(name, {"FSDP::all_gather", "FSDP::post_backward_reduce",
                     "FullyShardedDataParallel._pre_", "FullyShardedDataParallel._post_backward"}))
    return {.if_innermost = hint::communication};
  if (name.starts_with("enumerate(DataLoader)")) return {.suggests = hint::loading};
  // Only the function's own name counts, not the types that it takes.
  if (name.starts_with("at::cuda::") && has_any(name.substr(0, name.find('(')), {"Workspace"}))
    return {.suggests = hint::scratch};
  return {};
}

class python_frame {
 public:
  python_frame(std::string_view file, std::string_view function)
      : _path{file}, _function{function} {
    std::ranges::replace(_path, '\\', '/');
    _is_torch = has_any(_path, {"torch/"}) && owner_of(_path, {}) == frame_owner::framework;
  }

  frame_cues cues(bool file_has_forward) const {
    return {call(), start(), suggestion(file_has_forward), if_innermost()};
  }

 private:
  std::string_view file_name() const {
    return std::string_view{_path}.substr(_path.rfind('/') + 1);
  }
  bool in_torch(words parts) const { return _is_torch && has_any(_path, parts); }
  bool in_an_optimizer() const {
    return (in_torch({"/optim/"}) && file_name() != "swa_utils.py") ||
           has_any(file_name(), {"optimizer"});
  }

  call_kind call() const {
    if (calls_a_module(_path, _function)) return call_kind::module;
    if (in_torch({"autograd/"}) && is_any(_function, {"backward", "grad", "_engine_run_backward"}))
      return call_kind::backward;
    if (in_torch({"utils/checkpoint.py"})) return call_kind::checkpoint;
    if (in_torch({"optim/optimizer.py"}) && _function == "wrapper")
      return call_kind::optimizer_step;
    if (_function == "forward" ||
        (in_torch({"nn/functional.py"}) && has_any(_function, {"loss", "cross_entropy"})))
      return call_kind::model_code;
    if (has_any(_function, {"closure"})) return call_kind::closure;
    if (!_is_torch && has_any(_function, {"evaluat", "validat", "predict"}))
      return call_kind::evaluation;
    return call_kind::plain;
  }

  thread_start start() const {
    if (is_any(_function, {"<module>", "_run_module_as_main"})) return thread_start::main;
    if (_function == "_bootstrap" && file_name() == "threading.py") return thread_start::thread;
    return in_torch({"autograd/", "utils/checkpoint.py", "fsdp/", "_functorch/"})
               ? thread_start::in_torch
               : thread_start::elsewhere;
  }

  hint suggestion(bool file_has_forward) const {
    if (in_torch({"nn/init.py"}) || is_any(_function, {"caching_allocator_warmup", "_make_grads"}))
      return hint::scratch;
    if (in_an_optimizer() && is_any(_function, {"__init__", "_init_group", "load_state_dict"}))
      return hint::optimizer;
    if (in_torch({"nn/modules/"}) && is_any(_function, {"_apply", "__init__"}))
      return hint::parameters;
    if (in_torch({"nn/parameter.py"}) || in_torch({"fsdp/_init_utils.py", "/_fsdp_init.py"}) ||
        is_any(_function, {"from_pretrained", "fully_shard", "set_module_tensor_to_device"}) ||
        file_name() == "core_model_loading.py") {
      return hint::parameters;
    }
    if (in_torch({"utils/data/"}) ||
        is_any(_function, {"_prepare_inputs", "send_to_device", "move_data_to_device"}))
      return hint::loading;
    return _function == "__init__" && file_has_forward ? hint::constructor : hint::none;
  }

  std::optional<hint> if_innermost() const {
    if (in_torch({"torch/_", "torch/utils/_", "torch/storage.py"})) return std::nullopt;
    if (in_torch({"nn/parallel/distributed.py", "distributed_c10d.py", "_fsdp_collectives.py",
                  "ddp_comm_hooks/", "fsdp/_runtime_utils.py"}) ||
        (_is_torch && has_any(_function, {"alloc_storage", "all_gather"}))) {
      return hint::communication;
    }
    bool const keeps_a_cache =
        (file_name().starts_with("cache_utils") || file_name() == "kv_cache.py") &&
        !is_any(_function, {"forward", "<module>", "main"});
    bool const makes_a_cache = has_any(_function, {"kv_cache"}) &&
                               has_any(_function, {"alloc", "init", "update", "create"});
    return keeps_a_cache || makes_a_cache ? hint::kv_cache : hint::none;
  }

  std::string _path;
  std::string_view _function;
  bool _is_torch = false;
};

}  // namespace

bool calls_a_module(std::string_view file, std::string_view function) {
  return file.empty() ? function.starts_with(model::module_prefix)
                      : function == "_call_impl" && file.ends_with("module.py");
}

std::vector<frame_cues> read_frames(model::symbols const& names) {
  std::vector<bool> has_forward(names.strings.size());
  for (std::uint32_t id = 1; id < names.frames.size(); ++id) {
    auto const frame = names.frames[model::frame_id{id}];
    if (names.strings[frame.name] == "forward")
      has_forward[static_cast<std::size_t>(frame.file)] = true;
  }
  std::vector<frame_cues> all(names.frames.size());
  for (std::uint32_t id = 1; id < all.size(); ++id) {
    auto const frame = names.frames[model::frame_id{id}];
    auto const file = ends_of(names.strings[frame.file]);
    auto const function = names.strings[frame.name].substr(0, longest_name);
    all[id] =
        is_python(file)
            ? python_frame{file, function}.cues(has_forward[static_cast<std::size_t>(frame.file)])
            : native_cues(function, file.empty());
  }
  return all;
}

}  // namespace memprof::replay
