#include <memory>

#include "cli/commands.hpp"

namespace memprof::cli {

void invocation::save_page(std::function<job_report()> const& make) {
  refuse_terminal(_output, "a page");
  auto const page = make();
  std::vector<input_report const*> inputs;
  inputs.reserve(page.inputs.size());
  for (auto const& input : page.inputs) inputs.push_back(&input);
  if (review(inputs, {})) save(_output, [&](std::ostream& out) { write_page(out, page); }, _limits);
}

command report_command(invocation& call) {
  command page{"report", "One HTML page of a trace or a job, which opens offline",
               "logs/ -o report.html"};
  auto const options = std::make_shared<report_options>();
  page.flags.count("--samples", options->samples, 1,
                   "Points in time for each pool; default: what fits in 10 MB");
  page.flags.count("--stacks", options->stacks, 1, "Whole stacks for each moment; likewise");
  call.add_output_flags(page.flags);
  call.add_job_flags(page.flags);
  page.run = [&call, options] { call.save_page([&] { return report(call.input(), *options); }); };
  page.form = [] { return "html"; };
  return page;
}

}  // namespace memprof::cli
