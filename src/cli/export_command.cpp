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
               {"grappler", export_format::grappler},
               {"visualdl", export_format::visualdl},
               {"tensorboard", export_format::tensorboard}},
              "xprof: TensorFlow's memory profile, as JSON; tf-timeline: each event with a running "
              "total; grappler: the peaks of a TensorFlow graph; visualdl: its memory views of a "
              "Paddle trace; tensorboard: logs of MegEngine plans, in the folder -o")
      .required = true;
  exporter.flags.sampling(given->samples, "Points in xprof's timeline; default: 1000");
  exporter.flags.size("--min-size", given->options.min_bytes,
                      "tf-timeline, visualdl: leave out smaller events");
  exporter.flags.on("--brief", given->options.brief, "grappler: only the peaks, not their tensors");
  auto& views = given->options.visualdl;
  using unit = visualdl_options::unit;
  exporter.flags.choice("--time-unit", views.time_unit,
                        {{"ns", unit::ns}, {"us", unit::us}, {"ms", unit::ms}, {"s", unit::s}},
                        "visualdl: default ms");
  exporter.flags.size("--max-size", views.max_bytes, "visualdl: leave out larger events");
  exporter.flags.text("--name", "TEXT", views.name, "visualdl: only names that contain this");
  call.add_output_flags(exporter.flags);
  call.add_job_flags(exporter.flags);
  exporter.run = [&call, given] {
    if (given->options.to == export_format::tensorboard) {
      call.save_tensorboard_logs();
      return;
    }
    given->options.samples = given->samples.value_or(given->options.samples);
    given->options.visualdl.min_bytes = given->options.min_bytes;
    call.report(export_trace(call.input(), given->options));
  };
  return exporter;
}

}  // namespace memprof::cli
