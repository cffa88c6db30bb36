#pragma once

#include "questions/whatif/allocator/settings.hpp"
#include "replay/selected_trace.hpp"

namespace memprof::questions::whatif {

struct trial_plan {
  std::vector<settings> allocators{};  ///< Empty for the usual alternatives.
  std::optional<std::int64_t> capacity{};
};

/// Replays each pool that holds the facts. If none does, `remark` says why.
std::vector<pool_whatif> compare_settings(replay::selected_trace const& selected,
                                          trial_plan const& wanted, std::string& remark);

/// One setting serves a whole job, so each is judged by the pool that fares worst under it.
/// Counts are added up, and the other figures are the highest. There must be a pool.
pool_whatif whole_job(result<pool_whatif> const& answer);

/// Orders outcomes from the best to the worst.
inline auto badness(setting_outcome const& outcome) {
  return std::pair{outcome.fits == false, outcome.unlimited_reserved_bytes};
}

/// Sets `best`. The recorded setting wins a tie.
void choose_best(pool_whatif& pool);

}  // namespace memprof::questions::whatif
