#pragma once

#include <span>

#include "memprof/diff.hpp"

namespace memprof::questions {

/// Finds each old site among the new ones, although folders have moved and lines have shifted.
/// Returns those whose bytes changed, the largest change first, and no more than `top` of them.
std::vector<site_change> changed_sites(std::span<site_row const> old_rows,
                                       std::span<site_row const> new_rows, std::size_t top);

/// Sums the changes beyond the first `top` into one.
void keep_top_changes(std::vector<site_change>& changes, std::size_t top);

}  // namespace memprof::questions
