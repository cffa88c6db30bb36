#pragma once

#include <map>
#include <sstream>
#include <string>
#include <utility>
#include <vector>

#include "memprof/memprof.hpp"

// Shorthands that keep a test down to its input and its answer.

namespace memprof::test {

inline job job_of(std::string path) {
  return {.paths = {std::move(path)}, .backend = backend_choice::cpu};
}

inline trace_result<pool_summary> analyze_file(std::string path,
                                               analyze_options const& options = {}) {
  return analyze(job_of(std::move(path)), options).traces.at(0);
}

struct levels {
  std::int64_t start = 0;
  std::int64_t peak = 0;
  std::int64_t end = 0;

  bool operator==(levels const&) const = default;
  friend std::ostream& operator<<(std::ostream& out, levels const& l) {
    return out << "start " << l.start << ", peak " << l.peak << ", end " << l.end;
  }
};

inline levels levels_of(pool_summary const& pool) {
  return {pool.start_bytes, pool.peak_bytes, pool.end_bytes};
}

using rows = std::vector<std::pair<std::string, std::int64_t>>;

inline rows rows_of(std::vector<site_row> const& breakdown) {
  rows found;
  for (auto const& row : breakdown) found.emplace_back(row.site, row.bytes);
  return found;
}

/// Whether the rows at the peak are not negative, and sum to it.
inline bool adds_up(pool_summary const& pool) {
  auto rest = pool.peak_bytes;
  for (auto const& row : pool.at_peak) {
    if (row.bytes < 0) return false;
    rest -= row.bytes;
  }
  return rest == 0;
}

using problems = std::map<std::string, std::int64_t>;

inline problems problems_of(trace_info const& trace) {
  problems found;
  for (auto const& problem : trace.problems) found.emplace(problem.name, problem.count);
  return found;
}

std::string written(auto const& answer, output_format format) {
  std::ostringstream out;
  write(out, answer, format);
  return out.str();
}

}  // namespace memprof::test
