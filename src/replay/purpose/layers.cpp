#include "replay/purpose/layers.hpp"

#include <fmt/ranges.h>

#include <map>
#include <ranges>

#include "model/torch_names.hpp"
#include "replay/sites/jax_names.hpp"
#include "replay/sites/top_rows.hpp"

namespace memprof::replay {
namespace {

/// `Model/layers.0/norm` for `Model.layers.0.norm.weight`. State has its own name after that.
std::string layer_of_tensor(std::string_view name, category what) {
  for (int parts = what == category::optimizer ? 2 : 1; parts > 0; --parts) {
    auto const dot = name.rfind('.');
    name = name.substr(0, dot == std::string_view::npos ? 0 : dot);
  }
  std::string path{name};
  for (std::size_t i = 0; i + 1 < path.size(); ++i) {
    if (path[i] == '.' && (path[i + 1] < '0' || path[i + 1] > '9')) path[i] = '/';
  }
  return path;
}

/// Their path, with a `*` only for the numbers that differ, and their count.
std::string describe(std::span<site_row const> members) {
  std::string_view const first = members.front().site;
  auto shared = first.size();
  for (auto const& each : members)
    shared = std::min(shared, static_cast<std::size_t>(std::ranges::mismatch(first, each.site).in1 -
                                                       first.begin()));
  auto const same = first.substr(0, first.substr(0, shared).rfind('/') + 1);
  auto const [least, most] = std::ranges::minmax(members | std::views::transform(&site_row::bytes));
  auto const rest = without_numbers(fmt::format("/{}", first.substr(same.size()))).substr(1);
  return fmt::format("{}{} (x{}{})", same, rest, members.size(), least == most ? "" : ", unequal");
}

}  // namespace

layer_finder::layer_finder(replayed_pool const& replayed) : _replayed{replayed}, _calls{replayed} {}

model::string_id layer_finder::layer_of(block_life const& life) {
  auto const& tensor_names = _replayed.purpose().tensor_names;
  if (auto const named = life.is_named ? tensor_names.find(&life) : tensor_names.end();
      named != tensor_names.end()) {
    return _layers.intern(layer_of_tensor(_replayed.namer->name(named->second), life.purpose));
  }
  auto const tensor = life.is_older() ? model::tensor_id::none
                                      : _replayed.table().tensor[_replayed.row(life.begin)];
  auto const stated = _replayed.trace->names.tensors[tensor].layer;
  auto const id =
      _cases.intern({life.site, _calls.call_of(life), static_cast<std::uint32_t>(stated)});
  if (id == _by_case.size()) {
    auto const layer = find(life);
    _by_case.push_back(_layers.intern(layer.empty() ? _replayed.namer->name(stated) : layer));
  }
  return _by_case[id];
}

std::string layer_finder::find(block_life const& life) const {
  auto const& namer = *_replayed.namer;
  auto const& names = namer.names();
  auto const site = names.sites[life.site];
  if (_replayed.pool->plan)
    return is_argument(names, site) ? argument_layer(namer.name(site.op))
                                    : operator_layer(namer.name(site.op));
  if (auto const call = _calls.call_of(life); call != 0) return _calls.path_of(call);
  std::vector<std::string_view> modules;
  for (auto const id : names.shown_frames(site.stack) | std::views::reverse) {
    auto const name = namer.name(names.frames[id].name);
    if (name.starts_with(model::module_prefix))
      modules.push_back(name.substr(model::module_prefix.size()));
  }
  return fmt::to_string(fmt::join(modules, "/"));
}

std::string without_numbers(std::string_view layer) {
  std::string folded;
  while (!layer.empty()) {
    auto const digits = std::min(layer.find_first_not_of("0123456789"), layer.size());
    auto const length = std::max<std::size_t>(digits, 1);
    bool const is_index = digits > 0 && !folded.empty() &&
                          std::string_view{"_.[/"}.find(folded.back()) != std::string_view::npos &&
                          (digits == layer.size() || layer[digits] == '/' || layer[digits] == ']');
    folded += is_index ? "*" : layer.substr(0, length);
    layer.remove_prefix(length);
  }
  return folded;
}

void fold_layers(std::vector<site_row>& rows, bool counts) {
  std::map<std::string, std::vector<site_row>> alike;
  for (auto& row : rows)
    alike[row.kind == row_kind::site ? without_numbers(row.site) : row.site].push_back(
        std::move(row));
  rows.clear();
  for (auto& [pattern, members] : alike) {
    if (members.size() == 1 && (counts || members.front().site == pattern)) {
      rows.push_back(std::move(members.front()));
      continue;
    }
    auto& sum =
        rows.emplace_back(site_row{counts ? describe(members) : pattern, row_kind::site, 0, 0});
    for (auto const& each : members) add_row(sum, each);
  }
  std::ranges::stable_sort(rows, std::greater{}, &site_row::bytes);
}

}  // namespace memprof::replay
