#include "memprof/modules.hpp"

#include "analysis/modules.hpp"
#include "job/job_runner.hpp"
#include "writers/modules.hpp"

namespace memprof {

result<module_plan> modules(job const& input, modules_options const& options) {
  auto every_module = input;
  if (every_module.modules.empty()) every_module.modules = {"*"};
  jobs::job_runner runner{every_module};
  result<module_plan> answer;
  for (std::size_t index = 0; index < runner.trace_count(); ++index) {
    std::vector<module_plan> plans;
    auto info = runner.ask(index, [&](analysis::subject const& asked, trace_info& /*trace*/) {
      plans = analysis::describe_plans(asked, options.rows);
    });
    answer.traces.push_back({std::move(info), std::move(plans)});
  }
  answer.backend = runner.finish();
  return answer;
}

void write(std::ostream& out, result<module_plan> const& answer, output_format format) {
  switch (format) {
    case output_format::text: writers::write_text(out, answer); break;
    case output_format::json: writers::write_json(out, answer); break;
    case output_format::csv: writers::write_csv(out, answer); break;
  }
}

}  // namespace memprof
