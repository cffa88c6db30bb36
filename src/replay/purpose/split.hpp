#pragma once

#include <map>

#include "replay/replayed_pool.hpp"

namespace memprof::replay {

/// Largest first, without the empty ones.
std::vector<category_row> rows_of_categories(category_bytes const& bytes);

/// What the bytes that are live just after the event `at` are for.
purpose_split split_at(replayed_pool const& replayed, engine::position at);

/// The highest level of each phase in the window, in the order of a step. `replayed` needs its
/// levels.
std::vector<phase_peak> phase_peaks(replayed_pool const& replayed);

/// For each row of the pool's breakdown just after `at`, what most of its bytes are for.
std::map<std::string, category> purposes_by_label(replayed_pool const& replayed,
                                                  engine::position at);

}  // namespace memprof::replay
