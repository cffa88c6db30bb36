#pragma once

#include <iosfwd>
#include <ostream>
#include <span>

#include "memprof/comparison.hpp"

// What the text of `ranks`, `diff` and `check` shares.

namespace memprof::questions {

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

}  // namespace memprof::questions
