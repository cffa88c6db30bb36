#include "analysis/oom.hpp"

#include "analysis/oom_groups.hpp"
#include "job/job_runner.hpp"
#include "job/selection.hpp"
#include "writers/oom.hpp"

namespace memprof {

result<pool_ooms> oom(job const& input, oom_options const& options) {
  auto answer = jobs::job_runner{input}.collect<pool_ooms>(
      [&](analysis::subject const& asked, trace_info& trace) {
        bool const records_failures = trace.format == "snapshot" || trace.format == "kineto";
        return analysis::explain_failures(asked, options, records_failures);
      });
  auto narrowing = input;  // Only what could hide a failure.
  narrowing.capacity_bytes.reset();
  answer.selection = jobs::describe_selection(narrowing, grouping::site);
  analysis::drop_repeated_failures(answer);
  return answer;
}

void write(std::ostream& out, result<pool_ooms> const& answer, output_format format) {
  switch (format) {
    case output_format::text: writers::write_text(out, answer); break;
    case output_format::json: writers::write_json(out, answer); break;
    case output_format::csv: writers::write_csv(out, answer); break;
  }
}

}  // namespace memprof
