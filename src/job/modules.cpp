#include "memprof/modules.hpp"

#include "analysis/modules.hpp"
#include "job/job_runner.hpp"
#include "writers/modules.hpp"

namespace memprof {

result<module_plan> modules(job const& input, modules_options const& options) {
  auto every_module = input;
  if (every_module.modules.empty()) every_module.modules = {"*"};
  jobs::refuse_window(input, "modules");
  return jobs::job_runner{every_module}.collect<module_plan>(
      [&](analysis::subject const& asked, trace_info& /*trace*/) {
        return analysis::describe_plans(asked, options.rows);
      });
}

void write(std::ostream& out, result<module_plan> const& answer, output_format format) {
  switch (format) {
    case output_format::text: writers::write_text(out, answer); break;
    case output_format::json: writers::write_json(out, answer); break;
    case output_format::csv: writers::write_csv(out, answer); break;
  }
}

}  // namespace memprof
