#include "job/options/selection.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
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

option_list describe_selection(job const& settings, breakdown const& rows) {
  option_list given;
  auto const add = [&](std::string_view name, auto const& value) {
    given.options.push_back({fmt::format("--{}", name), fmt::to_string(value)});
  };
  auto const add_each = [&](std::string_view name, std::vector<std::string> const& values) {
    for (auto const& value : std::set(values.begin(), values.end())) add(name, value);
  };

  if (rows.by != breakdown{}.by) add("by", rows.by);
  if (rows.only) add("category", names_of(*rows.only)[static_cast<std::size_t>(*rows.only)]);
  for (auto const range : settings.ranks.listed) add("rank", spell(range));
  if (settings.ranks.worst) add("rank", "worst");
  if (settings.world_size) add("world-size", *settings.world_size);
  add_each("pool", settings.pools);
  add_each("module", settings.modules);
  add_each("framework-path", settings.framework_paths);
  add_each("fetch", settings.graph.fetches);
  if (settings.gpu_pools_only) add("gpu-only", "");
  if (settings.steps) add("step", spell(*settings.steps));
  if (settings.window.from) add("from", spell(*settings.window.from));
  if (settings.window.until) add("until", spell(*settings.window.until));
  if (settings.capacity_bytes) add("capacity", *settings.capacity_bytes);
  if (settings.graph.batch_size) add("batch-size", *settings.graph.batch_size);
  return given;
}

option_list fixed_options(option_list all) {
  constexpr std::array applicable{"--rank", "--world-size", "--pool", "--gpu-only", "--capacity"};
  std::erase_if(all.options,
                [&](auto const& each) { return std::ranges::count(applicable, each.flag) > 0; });
  return all;
}

}  // namespace memprof::jobs

namespace memprof {

bool option_list::has(std::string_view flag) const {
  return std::ranges::count(options, flag, &option::flag) > 0;
}

std::string option_list::text() const {
  std::string all;
  for (auto const& [flag, value] : options) {
    all.append(all.empty() ? "" : " ").append(flag).append(value.empty() ? "" : " ").append(value);
  }
  return all;
}

}  // namespace memprof
