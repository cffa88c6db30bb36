#pragma once

#include <iosfwd>
#include <map>
#include <string>
#include <vector>

#include "analysis/curves.hpp"
#include "analysis/stack_catalog.hpp"

// One source file for each. docs/exports.md says what they hold.

namespace memprof::writers {

void write_perfetto(std::ostream& out, result<analysis::pool_curves> const& answer,
                    timeline_options::curve which);
void write_svg(std::ostream& out, result<analysis::pool_curves> const& answer,
               timeline_options::curve which);

/// `names` are those of the catalog that `answer` was added to.
void write_pprof(std::ostream& out, result<analysis::pool_stacks> const& answer,
                 model::symbols const& names);
void write_folded(std::ostream& out, result<analysis::pool_stacks> const& answer,
                  model::symbols const& names);

void write_snapshot(std::ostream& out, analysis::subject const& asked);

constexpr std::string_view curve_name(timeline_options::curve which) {
  switch (which) {
    case timeline_options::curve::reserved: return "reserved";
    case timeline_options::curve::peak_allocated: return "peak allocated";
    case timeline_options::curve::peak_reserved: return "peak reserved";
    default: return "allocated";
  }
}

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

}  // namespace memprof::writers
