#pragma once

#include <iosfwd>
#include <span>

#include "memprof/diff.hpp"
#include "render/text/layout.hpp"

// What the text of `diff` and of `check` shares.

namespace memprof::questions {

inline constexpr std::size_t shown_pools = 8;

/// `table` holds the first `shown_pools` of `pools`.
void print_pools(std::ostream& out, render::text_table& table, std::size_t pools);
void print_changes(std::ostream& out, std::span<site_change const> changes);
void print_selections(std::ostream& out, job_info const& before, job_info const& after);

/// The site that moved most in the direction of `delta`; null if there is none.
site_change const* main_change(std::span<site_change const> changes, std::int64_t delta);

/// A sentence on that site, after a space.
std::string main_cause(std::span<site_change const> changes, std::int64_t delta);

}  // namespace memprof::questions
