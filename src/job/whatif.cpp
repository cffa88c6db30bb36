#include "memprof/whatif.hpp"

#include "analysis/whatif/comparison.hpp"
#include "job/job_runner.hpp"
#include "writers/whatif.hpp"

namespace memprof {

result<pool_whatif> whatif(job const& input, whatif_options const& options) {
  jobs::refuse_window(input, "whatif");
  analysis::whatif::question wanted{.capacity = input.capacity_bytes};
  for (auto const& text : options.allocators) {
    wanted.allocators.push_back(analysis::whatif::parse_settings(text));
  }
  return jobs::job_runner{input}.collect<pool_whatif>(
      [&](analysis::subject const& asked, trace_info& trace) {
        return analysis::whatif::compare_settings(asked, wanted, trace.remark);
      });
}

void write(std::ostream& out, result<pool_whatif> const& answer, output_format format) {
  switch (format) {
    case output_format::text: writers::write_text(out, answer); break;
    case output_format::json: writers::write_json(out, answer); break;
    case output_format::csv: writers::write_csv(out, answer); break;
  }
}

}  // namespace memprof
