#pragma once

#include <algorithm>
#include <cstddef>
#include <map>
#include <optional>
#include <vector>

// Lookups that keep the search for peers near linear, even if no two ranks are alike.

namespace memprof::questions {

/// Tells which of many profiles are worth comparing with another.
class peak_index {
 public:
  /// The next number is that of a profile with this peak.
  void add(double peak) {
    if (_count++ >= always) _later.emplace(peak, _count - 1);
  }

  /// In rising order: the first few, and the few others whose peaks are closest. That is all of
  /// them in any job with up to 128 different profiles.
  std::vector<std::size_t> candidates(double peak) const {
    std::vector<std::size_t> found;
    found.reserve(always + closest);
    for (std::size_t i = 0; i < std::min(_count, always); ++i) found.push_back(i);
    auto above = _later.upper_bound(peak);
    for (auto below = above; found.size() < std::min(_count, always + closest);) {
      bool const goes_down =
          above == _later.end() ||
          (below != _later.begin() && peak - std::prev(below)->first <= above->first - peak);
      found.push_back((goes_down ? --below : above++)->second);
    }
    std::ranges::sort(found);
    return found;
  }

 private:
  static constexpr std::size_t always = 32;
  static constexpr std::size_t closest = 96;

  std::size_t _count = 0;
  std::multimap<double, std::size_t> _later;
};

/// The runs of ranks, from the first to the last member, that roles cover.
class rank_runs {
 public:
  void add(std::size_t role, std::size_t first, std::size_t last) {
    run joined{first, role};
    for (auto at = _by_last.lower_bound(first); at != _by_last.end() && at->second.first < last;
         at = _by_last.erase(at)) {
      joined = {std::min(joined.first, at->second.first), std::nullopt};
      last = std::max(last, at->first);
    }
    _by_last.emplace(last, joined);
  }

  /// `first` and `last` are in no role.
  bool overlap(std::size_t first, std::size_t last) const {
    auto const at = _by_last.lower_bound(first);
    return at != _by_last.end() && at->second.first < last;
  }

  /// The role whose run `rank` lies in, unless that is interleaved with another.
  std::optional<std::size_t> role_around(std::size_t rank) const {
    return overlap(rank, rank) ? _by_last.lower_bound(rank)->second.only_role : std::nullopt;
  }

 private:
  struct run {
    std::size_t first = 0;
    std::optional<std::size_t> only_role;
  };

  std::map<std::size_t, run> _by_last;  ///< Runs that overlap are joined.
};

}  // namespace memprof::questions
