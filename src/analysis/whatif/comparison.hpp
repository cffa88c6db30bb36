#pragma once

#include <span>

#include "analysis/subject.hpp"
#include "analysis/whatif/settings.hpp"

namespace memprof::analysis::whatif {

struct question {
  std::vector<settings> allocators{};  ///< Empty for the usual alternatives.
  std::optional<std::int64_t> capacity{};
};

/// Replays each pool that holds the facts. If none does, `remark` says why.
std::vector<pool_whatif> compare_settings(subject const& asked, question const& wanted,
                                          std::string& remark);

/// One setting serves a whole job, so each is judged by the pool that fares worst under it.
/// Counts are added up, and the other figures are the highest. `pools` must not be empty.
pool_whatif worst_case(std::span<pool_whatif const* const> pools);

/// Orders outcomes from the best to the worst.
inline auto badness(setting_outcome const& outcome) {
  return std::pair{outcome.fits == false, outcome.unlimited_reserved_bytes};
}

/// Sets `best`. The recorded setting wins a tie.
void choose_best(pool_whatif& pool);

}  // namespace memprof::analysis::whatif
