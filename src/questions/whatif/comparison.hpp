#pragma once

#include "questions/whatif/call_log.hpp"

namespace memprof::questions::whatif {

/// What a reader must know before acting on the figures of `answer`.
std::vector<std::string> caveats_of(model::trace const& trace, model::pool const& pool,
                                    call_log const& recorded, pool_whatif const& answer);

struct trial_plan {
  std::vector<settings> allocators{};  ///< Empty for the usual alternatives.
  std::optional<std::int64_t> capacity{};
};

/// Replays each pool that holds the facts. If none does, `remark` says why.
std::vector<pool_whatif> compare_settings(selected_trace const& selected, trial_plan const& wanted,
                                          std::string& remark);

/// One setting serves a whole job, so each is judged by the pool that fares worst under it.
/// Counts are added up, and the other figures are the highest. There must be a pool.
pool_whatif whole_job(result<pool_whatif> const& answer);

/// Orders outcomes from the best to the worst.
inline auto badness(setting_outcome const& outcome) {
  return std::pair{outcome.fits == false, outcome.unlimited_reserved_bytes};
}

/// What the other settings are measured against. After a late start, a saving must hold against
/// both the run as it was and its repacked twin.
inline std::int64_t reserved_to_beat(pool_whatif const& pool) {
  return std::min(pool.settings.front().unlimited_reserved_bytes,
                  pool.settings[pool.baseline].unlimited_reserved_bytes);
}

/// Sets `best`. The recorded setting wins a tie.
void choose_best(pool_whatif& pool);

}  // namespace memprof::questions::whatif
