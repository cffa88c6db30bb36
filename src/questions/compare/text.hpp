#pragma once

#include "memprof/diff.hpp"
#include "questions/common.hpp"

namespace memprof::questions {

// What the text of `ranks`, `diff` and `check` shares.

/// A sentence without its full stop. `old_name` and `new_name` are what the two sides are called.
std::string describe_caveat(caveat const& doubt, std::string_view old_name,
                            std::string_view new_name);
/// Each remedy for a gap is told once.
void print_caveats(std::ostream& out, std::span<caveat const> caveats,
                   std::string_view old_name = {}, std::string_view new_name = {},
                   std::string_view told_remedy = {});

/// A clause for a conclusion, such as `, but the input has gaps`; empty if it needs none.
std::string_view reservation(std::span<caveat const> caveats);

/// The first few, and how many more there are.
std::string name_some(std::span<std::string const> names);

/// Names pools by no more than it takes to tell those of one answer apart.
class pool_namer {
 public:
  explicit pool_namer(std::span<pool_origin const* const> all);

  std::string operator()(pool_origin const& pool) const;
  std::string operator()(std::span<pool_origin const* const> pools) const;
  /// Whether each pool is the only one of its rank.
  bool names_ranks() const { return _all_ranked && !_shares_traces; }

 private:
  bool _all_ranked = true;
  bool _one_trace = true;
  bool _shares_traces = false;
  std::size_t _folder_size = 0;
};

// What the text of `diff` and of `check` shares.

inline constexpr std::size_t shown_pools = 8;

/// `table` holds the first `shown_pools` of `pools`.
void print_pools(std::ostream& out, text_table& table, std::size_t pools);
void print_changes(std::ostream& out, std::span<site_change const> changes);
void print_selections(std::ostream& out, job_info const& before, job_info const& after);

/// The site that moved most in the direction of `delta`; null if there is none.
site_change const* main_change(std::span<site_change const> changes, std::int64_t delta);

/// A sentence on that site, after a space.
std::string main_cause(std::span<site_change const> changes, std::int64_t delta);

}  // namespace memprof::questions
