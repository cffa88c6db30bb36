#include "questions/answers.hpp"

namespace memprof::questions {

struct report_command final : command_with<report_options> {
  description describe() const override {
    return {.name = "report",
            .about = "One HTML page of a trace or a job, which opens offline",
            .example = "logs/ -o report.html",
            .has_formats = false};
  }

  void add_flags(flag_list& flags) override {
    flags.count("--samples", options.samples, 1,
                "Points in time for each pool; default: what fits in 10 MB");
    flags.count("--stacks", options.stacks, 1, "Whole stacks for each moment; likewise");
    flags.count("--blocks", options.blocks, 1, "Single blocks for each trace; likewise");
    flags.texts("--source", "FOLDER", options.source_folders,
                "Put source lines and class names from these Python files into the page");
  }

  std::string_view form(request const& /*call*/) const override { return "html"; }

  outcome run(request& call) override {
    return outcome_of(call.baseline ? report_diff(*call.baseline, call.input, {}, options)
                                    : report(call.input, options));
  }
};

template std::unique_ptr<command> make<report_command>();

}  // namespace memprof::questions
