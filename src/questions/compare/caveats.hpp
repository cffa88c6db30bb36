#pragma once

#include "memprof/comparison.hpp"
#include "questions/analyze/parts.hpp"

namespace memprof::questions {

bool has_window(option_list const& selection);

/// Gathers the traces that share a reason for doubt.
class caveat_list {
 public:
  void add(caveat_kind kind, trace_info const& trace, bool is_of_old = false);
  /// A caveat that keeps the question from a verdict.
  void block(caveat_kind kind, trace_info const& trace, bool is_of_old = false);
  /// For a problem that bears on a peak.
  void add_doubt(std::string_view problem, trace_info const& trace, bool is_of_old, bool blocks);

  /// What one input lacks, and what else it says against itself.
  void review(summaries const& input, bool is_of_old = false);
  /// The doubts that `analyze` has about each latest dump.
  void note_doubts(summaries const& input, bool is_of_old = false);
  /// For a question that passes over all but the latest dump of each rank.
  void note_earlier_dumps(summaries const& input, bool is_of_old = false);

  /// Gaps come first.
  std::vector<caveat> sorted() &&;

 private:
  caveat& entry(caveat_kind kind, bool is_of_old, std::string_view problem = {});
  void review(summary_trace const& trace, option_list const& selection, bool is_of_old);

  std::vector<caveat> _caveats;
};

/// How to record or select what a gap leaves out, in whole sentences; empty if the gap says it.
std::string_view remedy_for(caveat const& gap);

/// Those of all gaps, each once.
std::vector<finding> remedies_for(std::span<caveat const> caveats);

}  // namespace memprof::questions
