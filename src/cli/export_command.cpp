#include <memory>

#include "cli/commands.hpp"

namespace memprof::cli {

command export_command(invocation& call) {
  struct settings {
    export_options options;
    std::optional<std::size_t> samples;
  };
  command exporter{"export", "One trace in another tool's format",
                   "run.xplane.pb --to xprof -o memory_profile.json"};
  auto const given = std::make_shared<settings>();
  exporter.flags
      .choice("--to", given->options.to, {{"xprof", export_format::xprof}},
              "xprof: TensorFlow's memory profile, as JSON")
      .required = true;
  exporter.flags.sampling(given->samples, "Points in xprof's timeline; default: 1000");
  call.add_output_flags(exporter.flags);
  call.add_job_flags(exporter.flags);
  exporter.run = [&call, given] {
    given->options.samples = given->samples.value_or(given->options.samples);
    call.report(export_trace(call.input(), given->options));
  };
  return exporter;
}

}  // namespace memprof::cli
