#pragma once

#include <span>
#include <unordered_map>
#include <vector>

#include "engine/backend.hpp"
#include "engine/cpu/address_table.hpp"
#include "model/number_hash.hpp"

namespace memprof::engine::cpu {

struct block {
  position begin;
  std::int64_t size;
  site_id site;
};

/// An event's outcome, and the block that it ends. That is meaningless for other outcomes.
struct paired_event {
  position begin;
  std::int64_t size;
  site_id site;
  outcome what;
};

/// Pairs one series, piece by piece.
class hash_pairing {
 public:
  explicit hash_pairing(model::column_store& store) : _table{store} {}

  /// Forgets the series before.
  void restart();

  void pair(event_columns const& events, position first, pairing pairs,
            std::span<paired_event> out);

  /// Appends the blocks that are open now, in no order.
  void list_open(model::column<block>& open) const;

 private:
  template <pairing Pairs>
  void pair_by(event_columns const& events, position first, std::span<paired_event> out);
  template <pairing Pairs>
  outcome apply(address_table::slot& slot, bool opens, block own);
  void stack(address_table::slot& slot, block own);
  void unstack(address_table::slot& slot);

  address_table _table;
  /// Under `pairing::lifo`, the blocks beneath the newest at each address.
  std::unordered_map<std::uint64_t, std::vector<block>, model::number_hash> _buried;
};

}  // namespace memprof::engine::cpu
