#pragma once

#include <fnmatch.h>

#include <mutex>
#include <set>
#include <span>
#include <string>
#include <string_view>

namespace memprof::jobs {

/// Names or globs that the user gave. Remembers which have matched in any trace. Thread-safe.
class name_patterns {
 public:
  explicit name_patterns(std::span<std::string const> patterns)
      : _patterns{patterns}, _unmatched{patterns.begin(), patterns.end()} {}

  bool empty() const { return _patterns.empty(); }

  /// True for every name if there are no patterns. A pattern may also equal `alias`.
  bool match(std::string const& name, std::string_view alias = {}) {
    if (empty()) return true;
    std::scoped_lock const lock{_mutex};
    _seen.insert(name);
    bool wanted = false;
    for (auto const& pattern : _patterns) {
      bool const is_alias = !alias.empty() && pattern == alias;
      if (pattern != name && !is_alias && fnmatch(pattern.c_str(), name.c_str(), 0) != 0) continue;
      _unmatched.erase(pattern);
      wanted = true;
    }
    return wanted;
  }

  /// For when all traces are done.
  std::set<std::string> const& unmatched() const { return _unmatched; }
  std::set<std::string> const& seen() const { return _seen; }

 private:
  std::span<std::string const> _patterns;
  std::mutex _mutex;
  std::set<std::string> _unmatched;
  std::set<std::string> _seen;
};

}  // namespace memprof::jobs
