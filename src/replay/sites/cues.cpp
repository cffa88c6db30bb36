#include "replay/sites/cues.hpp"

#include <algorithm>

#include "model/export_marks.hpp"
#include "replay/sites/frame_cues.hpp"

namespace memprof::replay {
namespace {

struct stack_state {
  site_cues cues;
  hint innermost = hint::none;
  thread_start starts = thread_start::none;
};

void enter_call(site_cues& cues, call_kind call) {
  switch (call) {
    case call_kind::backward:
      cues.does = work::backward;
      cues.in_module = false;
      break;
    case call_kind::optimizer_step:
      if (cues.does == work::backward) {
        cues.suggests = hint::optimizer;
      } else {
        cues.does = work::optimizer;
      }
      break;
    case call_kind::closure:
      if (cues.does == work::optimizer) cues.does = work::other;
      break;
    case call_kind::model_code:
      if (cues.does != work::other) break;  // A compiled optimizer has such frames too.
      [[fallthrough]];
    case call_kind::module:
      if (cues.suggests == hint::loading && !cues.in_module) break;  // A loader's transform.
      cues.in_module = true;
      if (cues.does != work::backward) cues.does = work::forward;
      break;
    case call_kind::checkpoint: cues.in_checkpoint = true; break;
    case call_kind::evaluation: cues.names_evaluation = true; break;
    case call_kind::plain: break;
  }
}

stack_state enter(stack_state state, frame_cues const& frame, model::frame_id id) {
  constexpr std::uint32_t scatter = 0x9E3779B1;
  auto& cues = state.cues;
  if (!cues.in_module) cues.caller = (cues.caller + static_cast<std::uint32_t>(id)) * scatter;
  if (state.starts == thread_start::none) state.starts = frame.starts;
  if (frame.starts != thread_start::none) cues.has_code = cues.has_python = true;
  if (frame.if_innermost) state.innermost = *frame.if_innermost;
  enter_call(cues, frame.call);
  // A constructor may run the whole job.
  if (frame.call == call_kind::module && cues.suggests == hint::constructor)
    cues.suggests = hint::none;
  cues.suggests = std::max(cues.suggests, frame.suggests);
  return state;
}

void add_operator(site_cues& cues, std::string_view op) {
  constexpr auto layers = std::to_array<std::string_view>(
      {"aten::addmm", "aten::batch_norm", "aten::bmm", "aten::conv", "aten::einsum",
       "aten::embedding", "aten::gru", "aten::layer_norm", "aten::linear", "aten::lstm",
       "aten::matmul", "aten::mm", "aten::scaled_dot_product", "CompiledFunction"});
  if (op.empty()) return;
  cues.has_code = true;
  cues.runs_a_layer =
      std::ranges::any_of(layers, [op](auto start) { return op.starts_with(start); });
  cues.adds_to_gradient = op.ends_with("AccumulateGrad");
  if (cues.does == work::optimizer && op == "aten::zeros_like") cues.suggests = hint::optimizer;
}

}  // namespace

std::vector<site_cues> find_cues(model::symbols const& names) {
  auto const frames = read_frames(names);
  auto const stacks = names.fold_stacks<stack_state>([&](stack_state outer, model::frame_id id) {
    return enter(outer, frames[static_cast<std::size_t>(id)], id);
  });
  bool model_on_main = false;
  bool model_on_thread = false;
  for (auto const& each : stacks) {
    if (each.cues.does != work::forward) continue;
    model_on_main = model_on_main || each.starts == thread_start::main;
    model_on_thread = model_on_thread || each.starts == thread_start::thread;
  }

  std::vector<site_cues> sites(names.sites.size());
  for (model::site_id id = 0; id < sites.size(); ++id) {
    auto const site = names.sites[id];
    auto const& stack = stacks[static_cast<std::size_t>(site.stack)];
    auto& cues = sites[id] = stack.cues;
    cues.suggests = std::max(cues.suggests, stack.innermost);
    add_operator(cues, names.strings[site.outer_op]);
    if (names.strings[site.scope] == model::recomputation_scope) cues.in_module = true;
    // Autograd's threads enter Python in the middle, for a hook or a recomputation.
    if (stack.starts == thread_start::in_torch ||
        (stack.starts == thread_start::elsewhere && model_on_main)) {
      if (cues.does == work::optimizer) cues.suggests = hint::optimizer;
      cues.does = work::backward;
    } else if (stack.starts == thread_start::thread && !model_on_thread &&
               cues.does == work::other) {
      cues.does = work::aside;
    }
  }
  return sites;
}

}  // namespace memprof::replay
