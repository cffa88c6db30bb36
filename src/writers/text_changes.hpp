#pragma once

#include <iosfwd>
#include <span>

#include "memprof/diff.hpp"
#include "writers/text_layout.hpp"

// What the text of `check` takes from that of `diff`.

namespace memprof::writers {

inline constexpr std::size_t shown_pools = 8;

/// `table` holds the first `shown_pools` of `pools`.
void print_pools(std::ostream& out, text_table& table, std::size_t pools);
void print_changes(std::ostream& out, std::span<site_change const> changes);
void print_selections(std::ostream& out, job_info const& before, job_info const& after);

/// A sentence on the site that moved most in the direction of `delta`, after a space.
std::string main_cause(std::span<site_change const> changes, std::int64_t delta);

}  // namespace memprof::writers
