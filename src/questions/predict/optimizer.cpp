#include "questions/predict/changes.hpp"

namespace memprof::questions::predict {
namespace {

/// The gradients at the step that has most; with DDP's buckets in their place, all parameters.
std::vector<estimate> trained_sizes(run const& changed) {
  auto steps = changed.passes |
               std::views::filter([](pass const& each) { return each.during == phase::optimizer; });
  for (auto const what : {category::gradients, category::parameters}) {
    std::vector<estimate> most;
    for (auto const& step : steps | std::views::take(2)) {
      std::vector<estimate> sizes;
      for (auto const& each : changed.tensors) {
        if (each.purpose == what && each.is_live(step.begin)) sizes.push_back(each.size);
      }
      if (sizes.size() > most.size()) most = std::move(sizes);
    }
    if (!most.empty()) return most;
  }
  throw usage_error{"--optimizer needs a run whose gradients or parameters are known"};
}

}  // namespace

void use_optimizer(run& changed, optimizer_kind kind) {
  bool const has_adams_state =
      changed.uses_adam() && !changed.failed_at &&
      std::ranges::count(changed.tensors, category::optimizer, &tensor::purpose) > 0;
  if (kind != optimizer_kind::adamw_fused || !has_adams_state) {
    rebuild_optimizer(changed, kind, std::to_array({0, 1, 2, 2})[static_cast<std::size_t>(kind)]);
    return;
  }
  std::erase_if(changed.tensors, [](tensor const& each) { return each.is_step_temporary(); });
  changed.margin += 0.005;
  changed.reserved_margin += 0.02;
}

void rebuild_optimizer(run& changed, optimizer_kind kind, int copies) {
  auto const first = std::ranges::find(changed.passes, phase::optimizer, &pass::during);
  if (first == changed.passes.end())
    throw usage_error{"--optimizer needs a run with a step of an optimizer"};
  auto const trained = trained_sizes(changed);
  bool const has_older_state =
      changed.live_sizes(category::optimizer, first->begin - 1).bytes() > 0;
  std::erase_if(changed.tensors, [](tensor const& each) {
    return each.purpose == category::optimizer || each.is_step_temporary();
  });

  std::vector<tensor> made;
  auto const add = [&](tick begin, tick end, estimate size, category purpose) {
    made.push_back({begin, end, size, purpose, phase::optimizer});
  };

  for (auto const size : trained) {
    for (int copy = 0; copy < copies; ++copy)
      add(has_older_state ? before_all : first->begin, after_all, size, category::optimizer);
  }
  for (auto const& step : changed.passes) {
    if (step.during != phase::optimizer || kind == optimizer_kind::adamw_fused) continue;
    auto const at = step.begin + 1;
    if (!changed.origin.kind.is_gpu()) {  // There the step takes one parameter at a time.
      auto const largest = std::ranges::max(trained, {}, &estimate::best);
      add(at, at + 1,
          kind == optimizer_kind::adamw ? largest.times(2, 2, 3) : largest.times(0, 0, 1),
          category::temporaries);
      continue;
    }
    // Adam takes the root of all its second moments at once. SGD copies the gradients for weight
    // decay.
    for (auto const size : trained)
      add(at, at + 1, kind == optimizer_kind::adamw ? size : size.times(0, 0, 1),
          category::temporaries);
  }
  changed.add(made);
  changed.margin += 0.005;
  changed.reserved_margin += 0.02;
}

}  // namespace memprof::questions::predict
