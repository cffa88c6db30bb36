#include "questions/predict/changes.hpp"

#include "replay/purpose/rules.hpp"

namespace memprof::questions::predict {
namespace {

/// Of the first of `rest`. Older PyTorch keeps cuBLAS's workspace. Newer takes one for each call,
/// and perhaps one for cuBLASLt, and frees them before it allocates anything else.
bool is_workspace(std::span<tensor const> rest) {
  auto const& own = rest.front();
  if (own.purpose != category::temporaries || !is_workspace_size(own.size.best)) return false;
  if (own.end == after_all || rest.size() < 3) return own.end == after_all;
  bool const has_second = rest[1].size.best != own.size.best &&
                          is_workspace_size(rest[1].size.best) && rest[1].end < rest[2].begin;
  return own.end < rest[has_second ? 2 : 1].begin;
}

/// Of the first of `rest`. A large reduction takes a buffer, and then a few bytes to count in.
bool is_scratch(std::span<tensor const> rest) {
  return rest.size() >= 3 && rest[0].purpose == category::temporaries &&
         rest[0].size.best > caching::least_block &&
         rest[1].size.best <= 2 * caching::least_block &&
         std::max(rest[0].end, rest[1].end) < rest[2].begin;
}

/// A validation may have a batch of its own. So may what a step runs before it saves anything.
void doubt_passes_without_gradients(run& recorded) {
  if (!recorded.has(phase::backward)) return;
  for (auto const& each : recorded.passes) {
    auto born = recorded.born_in(each);
    if (each.during == phase::forward) {
      auto const saved = std::ranges::find_if(born, [&](tensor const& one) {
        return one.purpose == category::activations && one.end >= each.end;
      });
      if (saved - born.begin() < 16) continue;
      born = {born.begin(), saved};
    } else if (each.during != phase::evaluation) {
      continue;
    }
    for (auto& one : born) one.role = std::min(one.role, batch_role::probably_fixed);
  }
}

/// Some activations have half a parameter's size by chance, but not for most sizes.
bool has_half_sizes(std::span<tensor const> forward, size_counts const& parameters) {
  size_counts made;
  for (auto const& each : forward) made.add(each.size.best, each.may_be_a_cast ? 1 : 0);
  auto matrices = parameters | std::views::filter([](auto each) { return each.first >= 64 << 10; });
  auto const halved = std::ranges::count_if(
      matrices, [&](auto each) { return 2 * made[each.first / 2] >= each.second; });
  return halved > 0 && 5 * halved >= 3 * std::ranges::distance(matrices);
}

/// A tensor of a parameter's size is most likely a gradient or a copy of it, as long as there are
/// parameters left for it to be of.
class role_finder {
 public:
  role_finder(bool has_copies, size_counts const& parameters)
      : _has_copies{has_copies}, _parameters{parameters} {}

  void in_forward(std::span<tensor> born) {
    _activations = {};
    _kept = {};
    for (auto const& each : born) {
      if (each.purpose == category::activations) _kept.add(each.size.best);
    }
    auto left = _parameters;
    for (auto& each : born) {
      if (each.role != batch_role::grows) continue;
      each.is_weight_copy = _has_copies && each.may_be_a_cast && left.take(2 * each.size.best);
      if (!each.is_weight_copy && is_like_a_weight(each.size.best))
        _activations.add(each.size.best);
    }
    for (auto& each : born) {
      if (each.is_weight_copy)
        each.role =
            _activations[each.size.best] > 0 ? batch_role::probably_fixed : batch_role::fixed;
    }
  }

  void in_backward(std::span<tensor> born) const {
    auto left = _parameters;
    for (auto const& each : born) {
      if (each.purpose == category::gradients) left.take(each.size.best);
    }
    for (auto& each : born) {
      auto const size = each.size.best;
      if (each.role != batch_role::grows || !is_like_a_weight(size)) continue;
      if (_activations[size] == 0) {
        each.role = batch_role::fixed;
      } else {
        each.role = left.take(size) ? batch_role::probably_fixed : batch_role::probably_grows;
      }
    }
  }

  /// A kernel's scratch space may be for one sample at a time. It has a size that nothing saved
  /// has.
  void doubt_scratch(std::span<tensor> born) const {
    for (auto& each : born) {
      if (each.role == batch_role::grows && each.purpose == category::temporaries &&
          _kept[each.size.best] == 0)
        each.role = batch_role::probably_grows;
    }
  }

 private:
  bool is_like_a_weight(std::int64_t size) const {
    return _parameters[size] > 0 || (_has_copies && _parameters[2 * size] > 0);
  }

  bool _has_copies;
  size_counts const& _parameters;
  size_counts _activations;  ///< Of the last forward pass, if they have such a size.
  size_counts _kept;         ///< By that pass, of any size.
};

}  // namespace

void find_batch_roles(run& recorded) {
  auto const parameters = recorded.parameter_sizes();
  auto const first = std::ranges::find(recorded.passes, phase::forward, &pass::during);
  if (first != recorded.passes.end() && has_half_sizes(recorded.born_in(*first), parameters))
    recorded.uses_autocast = true;
  for (auto& each : recorded.tensors) {
    auto const rest = std::span{recorded.tensors}.subspan(
        static_cast<std::size_t>(&each - recorded.tensors.data()));
    each.is_scratch = is_scratch(rest);
    each.is_workspace = is_workspace(rest);
    bool const is_of_a_step =
        each.purpose == category::activations || each.purpose == category::inputs ||
        each.purpose == category::kv_cache ||
        (each.purpose == category::temporaries && each.born_in != phase::optimizer &&
         each.born_in != phase::set_up && !each.is_workspace);
    if (is_of_a_step) each.role = each.is_scratch ? batch_role::probably_grows : batch_role::grows;
  }
  role_finder finder{recorded.uses_autocast, parameters};
  for (auto const& each : recorded.passes) {
    if (each.during == phase::forward || each.during == phase::evaluation)
      finder.in_forward(recorded.born_in(each));
    if (each.during == phase::backward) finder.in_backward(recorded.born_in(each));
    if (each.during == phase::forward || each.during == phase::backward)
      finder.doubt_scratch(recorded.born_in(each));
  }
  doubt_passes_without_gradients(recorded);
}

void scale_batch(run& changed, double factor) {
  auto const [least, most] = std::minmax({1.0, factor});
  for (auto& each : changed.tensors) {
    switch (each.role) {
      case batch_role::fixed: break;
      case batch_role::probably_fixed: each.size = each.size.times(least, 1, most); break;
      case batch_role::probably_grows: each.size = each.size.times(least, factor, most); break;
      // Masks and positions are the same for the whole batch.
      case batch_role::grows:
        each.size = each.size.times(factor - (most - 1) / 32, factor, factor + (1 - least) / 64);
        break;
    }
  }
  changed.margin += 0.005;
}

void accumulate(run& changed, std::int64_t micro_batches) {
  if (!changed.has(phase::backward))
    throw usage_error{"--accumulate needs a run with a backward pass"};
  scale_batch(changed, 1.0 / static_cast<double>(micro_batches));
  std::vector<tensor> held;
  tick forward = before_all;
  tick last_freed = before_all;
  for (auto const& each : changed.passes) {
    if (each.during == phase::forward) forward = each.begin;
    if (each.during != phase::backward) continue;
    // Those of the step before are held until `zero_grad`, wherever that is.
    auto const begin = last_freed < each.begin ? std::max(forward, last_freed) : forward;
    for (auto& gradient : changed.born_in(each)) {
      if (gradient.purpose != category::gradients) continue;
      auto& sum = held.emplace_back(gradient);
      sum.begin = begin;
      if (gradient.end != after_all) last_freed = std::max(last_freed, gradient.end);
      gradient.purpose = category::temporaries;
      gradient.end = std::min(gradient.end, gradient.begin + added_after);
    }
  }
  changed.add(held);
  changed.margin += 0.01;
  changed.reserved_margin += 0.04;
}

}  // namespace memprof::questions::predict
