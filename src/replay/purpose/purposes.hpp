#pragma once

#include "replay/purpose/lives.hpp"
#include "replay/selected_trace.hpp"

#include <unordered_map>

namespace memprof::replay {

inline constexpr std::size_t category_count = names_of(category{}).size();

/// Bytes by category.
using category_bytes = std::array<std::int64_t, category_count>;

struct phase_start {
  engine::position begin = 0;
  phase during = phase::unknown;
};

/// What each block of a pool is for, and the phase of each event.
struct purposes {
  /// `replayed` needs its partners.
  explicit purposes(replayed_pool const& replayed);

  block_lives lives;
  model::column<phase_start> phases;
  category_bytes unlisted{};  ///< The starting bytes that the file does not divide into blocks.
  std::unordered_map<block_life const*, model::string_id> tensor_names;
  std::vector<phase> failed_in;  ///< For each row of the pool's notices.
  bool has_evidence = false;     ///< If not, all is unknown.
  bool guesses_older = false;    ///< Some older blocks were told by their sizes alone.
  bool has_parameter_copies = false;

  phase phase_at(engine::position at) const {
    auto const* const next = std::ranges::upper_bound(phases, at, {}, &phase_start::begin);
    return next == phases.begin() ? phase::unknown : next[-1].during;
  }
};

/// If not, all that `purposes` would say is unknown.
bool may_tell_purposes(model::trace const& trace, model::pool const& pool);

/// What `purposes` needs of a replay, if it may tell anything of these pools.
engine::query purpose_query(selected_trace const& selected);

/// The class of the first optimizer whose step is annotated, such as `AdamW`; else empty.
std::string_view optimizer_of(model::trace const& trace);

}  // namespace memprof::replay
