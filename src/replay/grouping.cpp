#include "replay/grouping.hpp"

#include <fmt/format.h>

#include "replay/purpose/layers.hpp"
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

block_keys category_keys(replayed_pool const& /*replayed*/) {
  return {
      [](block_life const& life, auto /*at*/) { return static_cast<std::int64_t>(life.purpose); },
      [](std::int64_t key) {
        return std::string{names_of(category{})[static_cast<std::size_t>(key)]};
      }};
}

block_keys phase_keys(replayed_pool const& replayed) {
  return {[known = &replayed.purpose()](block_life const& life,
                                        engine::position at) -> std::optional<std::int64_t> {
            if (at < 0) return std::nullopt;
            return static_cast<std::int64_t>(at == life.begin ? life.born_in : known->phase_at(at));
          },
          [](std::int64_t key) {
            return std::string{names_of(phase{})[static_cast<std::size_t>(key)]};
          }};
}

/// A block without a layer goes by its category, whose keys are the negative ones.
block_keys layer_keys(replayed_pool const& replayed) {
  auto const layers = std::make_shared<layer_finder>(replayed);
  return {[layers](block_life const& life, auto /*at*/) {
            auto const layer = static_cast<std::int64_t>(layers->layer_of(life));
            return layer > 0 ? layer : ~static_cast<std::int64_t>(life.purpose);
          },
          [layers](std::int64_t key) {
            if (key > 0) return std::string{layers->name(static_cast<model::string_id>(key))};
            auto const what = static_cast<category>(~key);
            return what == category::unknown
                       ? std::string{unknown_label}
                       : fmt::format("{}{}", names_of(what)[static_cast<std::size_t>(what)],
                                     of_no_layer);
          }};
}

block_keys size_keys(replayed_pool const& /*replayed*/) {
  return {[](block_life const& life, auto /*at*/) {
            return life.size < 0 ? std::nullopt : std::optional{life.size};
          },
          [](std::int64_t size) { return fmt::format("blocks of {} bytes", size); }};
}

constexpr auto groupings = std::to_array<grouping>({
    {"site", [](auto const& namer, auto key) { return namer.site(as_site(key)); }},
    {"stack", [](auto const& namer, auto key) { return namer.stack(as_site(key)); }},
    {"op", op_label},
    {"file", [](auto const& namer, auto key) { return namer.file(as_site(key)); }},
    {"shape", shape_label, tensor_keys},
    {"step", step_label, step_keys, "before the trace"},
    {.name = "category", .keys_of_blocks = category_keys},
    {.name = "layer", .keys_of_blocks = layer_keys},
    {.name = "phase", .keys_of_blocks = phase_keys},
    {.name = "size", .keys_of_blocks = size_keys},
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

}  // namespace memprof::replay
