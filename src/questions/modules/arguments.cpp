#include <fmt/ranges.h>

#include "model/export_marks.hpp"
#include "questions/modules/plans.hpp"
#include "replay/sites/jax_names.hpp"

namespace memprof::questions {

std::vector<argument_root> sum_arguments(replayed_pool const& replayed) {
  auto const& names = replayed.trace->names;
  auto const tensor_of = [&](block_life const& life) {
    return names.tensors[replayed.table().tensor[replayed.row(life.begin)]];
  };
  std::map<std::pair<model::string_id, model::string_id>, std::int64_t> outputs;
  std::vector<block_life const*> arguments;
  for (auto const& life : replayed.purpose().lives.born) {
    auto const tensor = tensor_of(life);
    if (names.strings[tensor.region] == "output") ++outputs[{tensor.type, tensor.shape}];
    if (names.strings[tensor.region] == "argument") arguments.push_back(&life);
  }
  // An output is more likely the new state than something of the batch's shape.
  std::ranges::stable_sort(arguments, {}, &block_life::purpose);
  std::map<std::string_view, std::pair<argument_root, category_bytes>> by_root;
  for (auto const* life : arguments) {
    auto const site = names.sites[life->site];
    auto const tensor = tensor_of(*life);
    auto& [root, purposes] = by_root[root_of_argument(replayed.namer->name(site.op))];
    root.bytes += life->size;
    purposes[static_cast<std::size_t>(life->purpose)] += life->size;
    if (names.strings[site.scope] == model::donated_arguments_scope) {
      root.donated_bytes += life->size;
    } else if (outputs[{tensor.type, tensor.shape}]-- > 0) {
      root.donatable_bytes += life->size;
    }
  }
  std::vector<argument_root> roots;
  for (auto& [name, sums] : by_root) {
    auto& [root, purposes] = sums;
    root.name = name;
    root.what = static_cast<category>(std::ranges::max_element(purposes) - purposes.begin());
    roots.push_back(std::move(root));
  }
  std::ranges::stable_sort(roots, std::greater{}, &argument_root::bytes);
  return roots;
}

std::optional<finding> suggest_donation(std::span<argument_root const> roots, std::int64_t peak) {
  std::int64_t bytes = 0;
  std::vector<std::string> names;
  for (auto const& root : roots) {
    bytes += std::min(root.donatable_bytes, peak - bytes);
    if (root.donatable_bytes > bytes / 20 && names.size() < 3) names.push_back(root.name);
  }
  if (bytes <= peak / 50) return std::nullopt;
  return finding{
      "donate_arguments",
      fmt::format("Outputs have the shapes of {} of arguments, such as {}. If the caller no longer "
                  "needs those, "
                  "donate them with jax.jit(..., donate_argnums=...), which saves up to that much.",
                  format_bytes(bytes), for_terminal(fmt::to_string(fmt::join(names, ", ")))),
      {},
      {{"donatable_bytes", bytes}},
      names.front()};
}

}  // namespace memprof::questions
