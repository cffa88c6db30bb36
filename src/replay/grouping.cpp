#include "replay/grouping.hpp"

#include <fmt/format.h>

#include "replay/steps/inferred_steps.hpp"

namespace memprof::replay {
namespace {

model::site_id as_site(std::int64_t key) { return static_cast<model::site_id>(key); }

std::string op_label(site_namer const& namer, std::int64_t site) {
  return or_unknown(namer.name(namer.names().sites[as_site(site)].op));
}

grouping::row_key tensor_keys(selected_trace const& /*selected*/, model::pool const& /*pool*/,
                              model::event_table const& table) {
  return [&table](std::size_t row) { return static_cast<std::int64_t>(table.tensor[row]); };
}

std::string shape_label(site_namer const& namer, std::int64_t key) {
  auto const tensor = namer.names().tensors[static_cast<model::tensor_id>(key)];
  if (tensor.shape == model::string_id::empty) return std::string{unknown_label};
  return fmt::format("{}{}", namer.name(tensor.type), namer.name(tensor.shape));
}

grouping::row_key step_keys(selected_trace const& selected, model::pool const& pool,
                            model::event_table const& table) {
  if (marks_steps(selected.trace)) return [&table](std::size_t row) { return table.step[row]; };
  return [&table, steps = std::make_shared<inferred_steps>(selected, pool)](std::size_t row) {
    return steps->step_at(place_of(table, row));
  };
}

std::string step_label(site_namer const& /*namer*/, std::int64_t step) {
  if (step == inferred_steps::after_last) return "after the last step";
  return step == model::no_step ? "outside any step" : fmt::format("step {}", step);
}

constexpr auto groupings = std::to_array<grouping>({
    {"site", [](auto const& namer, auto key) { return namer.site(as_site(key)); }},
    {"stack", [](auto const& namer, auto key) { return namer.stack(as_site(key)); }},
    {"op", op_label},
    {"file", [](auto const& namer, auto key) { return namer.file(as_site(key)); }},
    {"shape", shape_label, tensor_keys},
    {"step", step_label, step_keys, "before the trace"},
});

}  // namespace

std::vector<std::string_view> grouping_names() {
  std::vector<std::string_view> names(groupings.size());
  std::ranges::transform(groupings, names.begin(), &grouping::name);
  return names;
}

grouping const& grouping_named(std::string_view name) {
  auto const* const found = std::ranges::find(groupings, name, &grouping::name);
  if (found != groupings.end()) return *found;
  throw usage_error{fmt::format("'{}' is not one of {}", name, fmt::join(grouping_names(), "|"))};
}

grouper::grouper(selected_trace const& selected, model::pool const& pool,
                 model::event_table const& table, std::string_view by)
    : _namer{&selected.namer}, _by{&grouping_named(by)}, _groups{selected.store} {
  if (!_by->keys_of) return;
  auto const key_of = _by->keys_of(selected, pool, table);
  _groups.resize(table.rows());
  for (std::size_t row = 0; row < table.rows(); ++row) _groups[row] = _keys.intern(key_of(row));
}

}  // namespace memprof::replay
