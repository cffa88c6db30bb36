#pragma once

#include <iosfwd>
#include <map>
#include <string>
#include <vector>

#include "memprof/results.hpp"

namespace memprof::exports {

/// What follows the name of a trace that lost events, so that its export does not look complete.
inline std::string_view partial_mark(trace_info const& trace) {
  return trace.status == trace_status::partial ? " (partial)" : "";
}

/// For each trace, `rank 3`; or its path, if no rank tells it from the others.
template <typename Pool>
std::vector<std::string> trace_names(result<Pool> const& answer) {
  std::map<std::optional<std::int64_t>, int> traces_of_rank;
  for (auto const& trace : answer.traces) ++traces_of_rank[trace.rank];
  std::vector<std::string> names;
  names.reserve(answer.traces.size());
  for (auto const& trace : answer.traces) {
    bool const has_own_rank = trace.rank && traces_of_rank[trace.rank] == 1;
    names.push_back(has_own_rank ? "rank " + std::to_string(*trace.rank) : trace.path);
    names.back() += partial_mark(trace);
  }
  return names;
}

}  // namespace memprof::exports
