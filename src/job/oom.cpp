#include "analysis/oom.hpp"

#include "analysis/oom_groups.hpp"
#include "job/job_runner.hpp"
#include "job/selection.hpp"
#include "job/write_as.hpp"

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
  jobs::write_as(out, answer, format);
}

}  // namespace memprof
