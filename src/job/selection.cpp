#include "job/selection.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>
#include <set>

namespace memprof::jobs {
namespace {

std::string spell(number_range range) {
  return range.first == range.last ? std::to_string(range.first)
                                   : fmt::format("{}-{}", range.first, range.last);
}

std::string spell(time_point when) {
  return fmt::format("{}{}", when.value, when.on == time_point::clock::trace_ps ? "ps" : "");
}

}  // namespace

std::string describe_selection(job const& settings, grouping by) {
  std::vector<std::string> flags;
  auto const add = [&](std::string_view name, auto const& value) {
    flags.push_back(fmt::format("--{} {}", name, value));
  };
  auto const add_each = [&](std::string_view name, std::vector<std::string> const& values) {
    for (auto const& value : std::set(values.begin(), values.end())) add(name, value);
  };
  constexpr std::array groupings{"site", "stack", "op", "file", "shape", "step"};
  if (by != grouping::site) add("by", groupings[static_cast<std::size_t>(by)]);
  for (auto const range : settings.ranks.listed) add("rank", spell(range));
  if (settings.ranks.worst) add("rank", "worst");
  if (settings.world_size) add("world-size", *settings.world_size);
  add_each("pool", settings.pools);
  add_each("module", settings.modules);
  add_each("framework-path", settings.framework_paths);
  add_each("fetch", settings.graph.fetches);
  if (settings.gpu_pools_only) flags.emplace_back("--gpu-only");
  if (settings.steps) add("step", spell(*settings.steps));
  if (settings.window.from) add("from", spell(*settings.window.from));
  if (settings.window.until) add("until", spell(*settings.window.until));
  if (settings.capacity_bytes) add("capacity", *settings.capacity_bytes);
  if (settings.graph.batch_size) add("batch-size", *settings.graph.batch_size);
  return fmt::format("{}", fmt::join(flags, " "));
}

}  // namespace memprof::jobs
