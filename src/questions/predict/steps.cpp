#include "questions/predict/changes.hpp"
#include "questions/predict/timeline.hpp"

namespace memprof::questions::predict {
namespace {

/// Each from the end of one optimizer's step to the end of the next, with a forward pass between.
std::vector<pass> whole_steps(run const& recorded) {
  std::vector<pass> steps;
  std::optional<tick> begin;
  bool has_forward = false;
  for (auto const& each : recorded.passes) {
    if (each.during == phase::set_up) continue;
    if (!begin) begin = each.begin;
    has_forward = has_forward || each.during == phase::forward;
    if (each.during != phase::optimizer || (recorded.failed_at && &each == &recorded.passes.back()))
      continue;
    if (std::exchange(has_forward, false)) steps.push_back({*begin, each.end});
    begin = each.end;
  }
  return steps;
}

bool fails_in_first_adam_step(run const& recorded) {
  return recorded.passes.back().during == phase::optimizer && recorded.has(phase::forward) &&
         std::ranges::count(recorded.passes, phase::optimizer, &pass::during) == 1 &&
         recorded.uses_adam() &&
         recorded.live_sizes(category::gradients, *recorded.failed_at).bytes() > 0 &&
         std::ranges::count(recorded.born_in(recorded.passes.back()), category::optimizer,
                            &tensor::purpose) > 3;
}

/// As AMSGrad does. Adam makes the state of one parameter after that of another.
bool keeps_a_third_copy(run const& recorded) {
  std::vector<std::int64_t> sizes;
  for (auto const& each : recorded.born_in(recorded.passes.back())) {
    if (each.purpose == category::optimizer && each.size.best > 8) sizes.push_back(each.size.best);
  }
  for (std::size_t i = 1; i < sizes.size(); i += 2) {
    if (sizes[i] != sizes[i - 1]) return true;
  }
  return false;
}

bool keeps_growing(run const& recorded, std::span<pass const> steps) {
  if (steps.size() < 4) return false;
  auto const held_after = [&](pass const& step) {
    std::int64_t bytes = 0;
    for (auto const& each : recorded.tensors)
      bytes +=
          each.is_live(step.end - 1) && each.purpose != category::gradients ? each.size.best : 0;
    return bytes;
  };
  auto const first = held_after(steps[1]);
  auto const middle = held_after(steps[steps.size() / 2]);
  auto const last = held_after(steps.back());
  return first < middle && middle < last && last - first > recorded.recorded_peak / 50;
}

/// Whether nearly all that was allocated after `step` has a size that it has too, and as often.
bool ends_like(run const& recorded, pass const& step) {
  size_counts earlier;
  for (auto const& each : recorded.born_in(step)) earlier.add(each.size.best);
  std::int64_t unlike = 0;
  for (auto const& each : recorded.born_in({step.end, after_all})) {
    // DDP builds its buckets anew in the second step.
    if (each.purpose != category::communication && !earlier.take(each.size.best))
      unlike += each.size.best;
  }
  return unlike <= recorded.recorded_peak / 100;
}

/// For one that nothing was seen to free. `zero_grad` may come before the next forward pass or
/// after it, or keep the tensor, to which its copy, the last of `copies`, is then added.
void hold_gradient(tensor& gradient, std::vector<tensor>& copies, tick forward, tick backward,
                   tick seen_until) {
  auto added = copies.back();
  added.end = added.begin + added_after;
  added.purpose = category::temporaries;
  if (seen_until > backward) {
    gradient.end = after_all;
    copies.back() = added;
    return;
  }
  gradient.end = seen_until > forward ? backward : forward;
  added.size = {0, 0, std::exchange(copies.back().size.high, 0)};
  copies.push_back(added);
  copies.push_back({gradient.end, after_all, added.size, category::gradients});
}

/// Puts a copy of `step` in the place of all that follows it.
void repeat(run& recorded, pass const& step) {
  auto const period = step.end - step.begin;
  auto const lasts = [](tensor const& each) {
    return each.end == after_all && each.role == batch_role::fixed && !each.is_weight_copy &&
           each.purpose != category::gradients;
  };
  std::erase_if(recorded.tensors, [&](tensor const& each) {
    return each.begin >= step.end && each.purpose != category::communication;
  });
  std::erase_if(recorded.passes, [&](pass const& each) { return each.begin >= step.end; });
  auto backward = after_all;
  for (auto const& each : std::vector{recorded.passes}) {
    if (each.begin < step.begin) continue;
    recorded.passes.push_back({each.begin + period, each.end + period, each.during});
    if (each.during == phase::backward) backward = std::min(backward, each.begin + period);
  }
  std::vector<tensor> copies;
  for (auto& each : recorded.born_in(step)) {
    if (lasts(each) || (each.purpose == category::communication && each.end >= step.end)) continue;
    auto& copy = copies.emplace_back(each);
    copy.begin += period;
    copy.end = each.end < step.end ? each.end + period : after_all;
    if (each.end != after_all) continue;
    each.end = copy.begin + 1;
    if (each.purpose == category::gradients)
      hold_gradient(each, copies, step.end, backward, recorded.failed_at.value_or(before_all));
  }
  recorded.add(copies);
  recorded.failed_at.reset();
  recorded.margin += 0.01;
  recorded.reserved_margin += 0.02;
}

std::string describe_missing_part(run const& recorded, bool has_whole_step) {
  if (has_whole_step)
    return "The run died in a step unlike the one before it, and the rest of that step may need "
           "more.";
  std::string text =
      "The run died before the end of a step, and the rest may need more. Record one that fits, "
      "such as with a smaller batch.";
  if (auto const parameters = recorded.parameter_sizes().bytes();
      parameters > 0 && !recorded.has(phase::evaluation)) {
    text += fmt::format(
        " If all parameters train with Adam, they, their gradients and its state alone take {}.",
        format_bytes(4 * parameters));
  }
  return text;
}

}  // namespace

void complete_last_step(run& recorded) {
  if (recorded.failed_at && fails_in_first_adam_step(recorded)) {
    recorded.failed_at.reset();
    rebuild_optimizer(recorded, optimizer_kind::adamw, keeps_a_third_copy(recorded) ? 3 : 2);
    recorded.caveats.emplace_back(
        "The run died in its first step of Adam, whose state is worked out from the gradients.");
  }
  auto const steps = whole_steps(recorded);
  recorded.keeps_growing = keeps_growing(recorded, steps);
  if (recorded.keeps_growing)
    recorded.caveats.emplace_back(
        "Each step leaves more behind, so no change fits for long: see `memprof-gpu growth`.");
  if (!recorded.failed_at) {
    auto const makes_state = [&](pass const& step) {
      return std::ranges::count(recorded.born_in(step), category::optimizer, &tensor::purpose) > 0;
    };
    if (steps.size() == 1 && makes_state(steps.front()) &&
        recorded.live_sizes(category::optimizer, steps.front().begin).bytes() == 0) {
      repeat(recorded, steps.front());
      recorded.caveats.emplace_back(
          "Only the first step was recorded. A second is added, which starts with the optimizer's "
          "state.");
    } else if (steps.empty() && recorded.has(phase::backward)) {
      recorded.caveats.emplace_back(
          "The recording shows no step of an optimizer, so none is counted.");
    }
    return;
  }
  if (!steps.empty() && ends_like(recorded, steps.back())) {
    repeat(recorded, steps.back());
    recorded.caveats.emplace_back(
        "The run died in a step like the one before it, which stands in for its missing end.");
    return;
  }
  recorded.is_lower_bound = true;
  recorded.caveats.push_back(describe_missing_part(recorded, !steps.empty()));
}

void shorten(run& recorded, bool may_lose_some) {
  constexpr std::size_t long_run = 30'000;
  auto const steps = whole_steps(recorded);
  if (recorded.tensors.size() < long_run || steps.size() < 6) return;
  auto const differ = [&](pass const& a, pass const& b) {
    auto const size = [](tensor const& each) { return each.size.best; };
    return !std::ranges::equal(recorded.born_in(a), recorded.born_in(b), {}, size, size);
  };
  bool const are_alike = std::adjacent_find(steps.begin() + 2, steps.end(), differ) == steps.end();
  if (!are_alike && !may_lose_some) return;
  auto const peak = are_alike ? before_all : timeline{recorded}.peak_at();
  auto const of_peak = std::clamp<std::size_t>(
      static_cast<std::size_t>(std::ranges::upper_bound(steps, peak, {}, &pass::end) -
                               steps.begin()),
      3, steps.size() - 2);
  for (auto const& [begin, end] : {std::pair{steps[2].begin, steps[of_peak - 1].begin},
                                   {steps[of_peak].end, steps.back().begin}}) {
    auto const is_inside = [from = begin, until = end](auto const& each) {
      return from <= each.begin && each.end <= until;
    };
    std::erase_if(recorded.tensors, is_inside);
    std::erase_if(recorded.passes, is_inside);
    if (begin < end) recorded.skipped.emplace_back(begin, end);
  }
  if (!are_alike) recorded.reserved_margin += 0.02;
}

}  // namespace memprof::questions::predict
