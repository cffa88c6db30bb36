#pragma once

#include "analysis/comparison/comparison.hpp"

namespace memprof::analysis {

input_report report_of(summaries const& input);
pool_origin origin_of(trace_info const& trace, pool_summary const& pool);

/// Gathers the traces that share a reason for doubt.
class caveat_list {
 public:
  void add(caveat_kind kind, trace_info const& trace, bool is_of_old = false);
  /// Everything that one input says against itself.
  void review(summaries const& input, bool is_of_old = false);

  /// For a question that passes over all but the latest dump of each rank.
  void note_earlier_dumps(summaries const& input, bool is_of_old = false);

  /// Gaps come first.
  std::vector<caveat> sorted() &&;

 private:
  caveat& entry(caveat_kind kind, bool is_of_old);
  void review(summary_trace const& trace, bool asks_for_modules, bool is_of_old);

  std::vector<caveat> _caveats;
};

}  // namespace memprof::analysis
