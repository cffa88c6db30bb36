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
      .choice("--to", given->options.to,
              {{"xprof", export_format::xprof},
               {"tf-timeline", export_format::tf_timeline},
               {"grappler", export_format::grappler}},
              "xprof: TensorFlow's memory profile, as JSON; tf-timeline: each event with a running "
              "total; grappler: the peaks of a TensorFlow graph")
      .required = true;
  exporter.flags.sampling(given->samples, "Points in xprof's timeline; default: 1000");
  exporter.flags.size("--min-size", given->options.min_bytes,
                      "tf-timeline: leave out smaller events");
  exporter.flags.on("--brief", given->options.brief, "grappler: only the peaks, not their tensors");
  call.add_output_flags(exporter.flags);
  call.add_job_flags(exporter.flags);
  exporter.run = [&call, given] {
    given->options.samples = given->samples.value_or(given->options.samples);
    call.report(export_trace(call.input(), given->options));
  };
  return exporter;
}

}  // namespace memprof::cli
