#pragma once

#include "replay/purpose/module_calls.hpp"

namespace memprof::replay {

/// Ends the label of a block that belongs to no module, after its category.
inline constexpr std::string_view of_no_layer = " of no known layer";

/// The modules that each block belongs to, as a path like `Model_0/Block_2/Linear_9`.
class layer_finder {
 public:
  /// `replayed` needs its partners.
  explicit layer_finder(replayed_pool const& replayed);

  /// Empty if the block belongs to none.
  model::string_id layer_of(block_life const& life);
  std::string_view name(model::string_id layer) const { return _layers[layer]; }
  model::string_table names() && { return std::move(_layers); }

 private:
  std::string find(block_life const& life) const;

  replayed_pool const& _replayed;
  module_calls _calls;
  model::string_table _layers;
  /// By site, call, and what the file states.
  model::record_table<std::array<std::uint32_t, 3>, std::uint32_t> _cases;
  std::vector<model::string_id> _by_case{model::string_id::empty};
};

/// `Block_*/mlp` for `Block_2/mlp`: the same for all layers that repeat.
std::string without_numbers(std::string_view layer);

/// Gives the rows of layers that repeat one row. With `counts`, its name says how many they are.
void fold_layers(std::vector<site_row>& rows, bool counts);

}  // namespace memprof::replay
