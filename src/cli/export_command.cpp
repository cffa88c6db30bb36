#include <memory>
#include <variant>

#include "cli/commands.hpp"

namespace memprof::cli {

command export_command(invocation& call) {
  struct settings {
    std::variant<export_format, viewer_format> to;
    export_options options;
    viewer_options viewer;
    std::optional<std::size_t> samples;
  };
  command exporter{"export", "Memory in another tool's format",
                   "rank3.pickle --to snapshot --from 2s --until 3s -o window.pickle"};
  auto const given = std::make_shared<settings>();
  exporter.flags
      .choice("--to", given->to,
              {{"perfetto", viewer_format::perfetto},
               {"pprof", viewer_format::pprof},
               {"folded", viewer_format::folded},
               {"snapshot", viewer_format::snapshot},
               {"xprof", export_format::xprof},
               {"tf-timeline", export_format::tf_timeline},
               {"grappler", export_format::grappler},
               {"visualdl", export_format::visualdl},
               {"tensorboard", export_format::tensorboard}},
              "perfetto: counters over time; pprof, folded: the stacks of what is live; snapshot: "
              "a pickle for PyTorch's viewer; "
              "xprof: TensorFlow's memory profile, as JSON; tf-timeline: each event with a running "
              "total; grappler: the peaks of a TensorFlow graph; visualdl: its memory views of a "
              "Paddle trace; tensorboard: logs of MegEngine plans, in the folder -o")
      .required = true;
  exporter.flags.moment(given->viewer.at, given->viewer.time, "pprof, folded: default peak");
  exporter.flags.sampling(given->samples, "perfetto, xprof: points in time; default: 1000");
  exporter.flags.size("--min-size", given->options.min_bytes,
                      "perfetto, tf-timeline, visualdl: leave out smaller events");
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
    auto const* const viewer = std::get_if<viewer_format>(&given->to);
    bool const shows_a_moment =
        viewer && (*viewer == viewer_format::pprof || *viewer == viewer_format::folded);
    if (given->viewer.at != live_options::moment::peak && !shows_a_moment) {
      throw usage_error{"--at applies only to pprof and folded"};
    }
    given->options.samples = given->samples.value_or(given->options.samples);
    if (viewer) {
      if (given->options.min_bytes > 0 && *viewer != viewer_format::perfetto) {
        throw usage_error{"--min-size does not apply to this export, which keeps every block"};
      }
      given->viewer.to = *viewer;
      given->viewer.timeline = {given->options.samples, given->options.min_bytes};
      call.save_for_viewer(given->viewer);
      return;
    }
    given->options.to = std::get<export_format>(given->to);
    if (given->options.to == export_format::tensorboard) {
      call.save_tensorboard_logs();
      return;
    }
    given->options.visualdl.min_bytes = given->options.min_bytes;
    call.report(export_trace(call.input(), given->options));
  };
  return exporter;
}

}  // namespace memprof::cli
