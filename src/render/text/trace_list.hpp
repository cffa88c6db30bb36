#pragma once

#include <ostream>
#include <vector>

#include "render/located.hpp"

// For text that opens with one finding about a whole job.

namespace memprof::render {

/// The traces of an answer, as such text speaks of them.
class trace_list {
 public:
  template <typename Pool>
  explicit trace_list(result<Pool> const& answer)
      : _job{&answer}, _traces{pointers_to<trace_info const>(answer.traces)} {}

  bool is_job() const { return _traces.size() > 1; }
  std::int64_t readable() const;
  /// Whether some rank's events were not all seen, so that finding nothing proves little.
  bool has_gaps() const;

  /// `cuda:0`; in a job, `cuda:0 of rank 3`.
  std::string name_pool(trace_info const& trace, std::string_view pool) const;
  /// `rank 3`, `ranks 3, 8-15`, or a count if some have no rank.
  static std::string name_all(std::span<trace_info const* const> traces);

  /// For an answer without any pool.
  void print_why_empty(std::ostream& out) const;
  /// The problems of the trace that was `shown`, and what the job lacks.
  void print_caveats(std::ostream& out, trace_info const& shown) const;

 private:
  void print_gaps(std::ostream& out) const;

  job_info const* _job;
  std::vector<trace_info const*> _traces;
};

/// Wraps at 100 columns, or at the edge of a narrower terminal. Lines after the first start with
/// `indent`.
void print_paragraph(std::ostream& out, std::string_view text, std::string_view indent = "");

}  // namespace memprof::render
