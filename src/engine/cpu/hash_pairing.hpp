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

/// One of `count` parts into which their hashes divide the addresses.
struct shard {
  std::uint32_t index = 0;
  std::uint32_t count = 1;

  bool has(std::uint64_t hash) const { return (hash & 0xFFFF) * count >> 16 == index; }
};

/// Pairs the events of one series at the addresses of one shard, piece by piece. Shards share
/// nothing, so each can have a thread.
class alignas(64) hash_pairing {
 public:
  explicit hash_pairing(model::column_store& store, shard own = {})
      : _table{store}, _own{own}, _indices{store}, _paired{store} {}

  /// A shard of `whole`, which goes on from where that has come to.
  hash_pairing(hash_pairing const& whole, shard own);

  std::size_t addresses() const { return _table.entries().size(); }

  /// The only shard fills `out`. Several would write to the same cache lines, so each keeps its
  /// events for `deliver`.
  void pair(event_columns const& events, position first, pairing pairs,
            std::span<paired_event> out);
  /// Sets its own events from `begin` up to `end`.
  void deliver(std::size_t begin, std::size_t end, std::span<paired_event> out) const;

  /// Visits the blocks that are open now, in no order.
  void for_each_open(auto visit) const {
    for (auto const& each : _table.entries()) {
      if (each.state > address_table::seen) visit(block{each.begin, each.size, each.site});
    }
    for (auto const& [address, beneath] : _buried) std::ranges::for_each(beneath, visit);
  }

 private:
  struct batch;

  void choose(std::span<std::uint64_t const> addresses, std::size_t begin, batch& own) const;
  template <pairing Pairs>
  void pair_by(event_columns const& events, position first, std::span<paired_event> out);
  template <pairing Pairs>
  outcome apply(address_table::entry& entry, bool opens, block own);
  void stack(address_table::entry& entry, block own);
  void unstack(address_table::entry& entry);

  address_table _table;
  shard _own;
  model::column<std::uint32_t> _indices;
  model::column<paired_event> _paired;
  /// Under `pairing::lifo`, the blocks beneath the newest at each address.
  std::unordered_map<std::uint64_t, std::vector<block>, model::number_hash> _buried;
};

}  // namespace memprof::engine::cpu
