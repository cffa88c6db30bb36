#include "report/advice.hpp"

#include "questions/predict/changes.hpp"
#include "questions/predict/prediction.hpp"
#include "questions/predict/reading.hpp"
#include "questions/predict/remedies.hpp"
#include "questions/predict/timeline.hpp"

namespace memprof::page {
namespace {

using questions::predict::run;
using questions::predict::tick;
using questions::predict::ticks_per_event;

/// Of each equal run of changes, the highest level and then the last.
std::vector<predicted_level> curve_of(run const& changed) {
  constexpr std::size_t most_runs = 1500;
  auto const levels = questions::predict::timeline{changed}.levels();
  auto const length = levels.size() / most_runs + 1;
  std::vector<std::pair<tick, std::optional<std::int64_t>>> kept;
  for (std::size_t first = 0; first < levels.size(); first += length) {
    auto const some = std::span{levels}.subspan(first, std::min(length, levels.size() - first));
    auto const top =
        std::ranges::max_element(some, {}, &questions::predict::timeline::change::bytes);
    kept.emplace_back(top->at, top->bytes);
    if (&*top != &some.back()) kept.emplace_back(some.back().at, some.back().bytes);
  }
  for (auto const& [begin, end] : changed.skipped) {
    std::erase_if(kept, [from = begin, until = end](auto const& each) {
      return from <= each.first && each.first < until;
    });
    kept.emplace_back(begin, std::nullopt);
  }
  std::ranges::stable_sort(kept, {}, [](auto const& each) { return each.first; });
  std::vector<predicted_level> curve;
  curve.reserve(kept.size());
  for (auto const& [at, bytes] : kept)
    curve.push_back({std::max<tick>(at / ticks_per_event + 1, 0), bytes});
  return curve;
}

}  // namespace

std::optional<pool_advice> advice_for(job const& one) try {
  input_report read;
  auto recorded = questions::predict::read_run(one, one.paths.front(), true, read);
  if (!recorded) return std::nullopt;
  auto answer = advise_on(*recorded, one.capacity_bytes, {});
  if (answer.pools.empty()) return std::nullopt;
  pool_advice advice{std::move(answer.pools.front()), {}};
  for (auto& each : answer.remedies) {
    auto curve = curve_of(with_changes(*recorded, each.changes));
    advice.remedies.push_back({std::move(each), std::move(curve)});
  }
  return advice;
} catch (usage_error const&) {
  return std::nullopt;  // The trace shows no model at work.
}

}  // namespace memprof::page
