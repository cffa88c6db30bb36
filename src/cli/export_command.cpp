#include <map>
#include <memory>
#include <set>
#include <variant>

#include "cli/commands.hpp"

namespace memprof::cli {
namespace {

using target = std::variant<export_format, viewer_format>;

struct flag_use {
  std::vector<target> targets;
  std::string_view names;
};

/// The flags that only some exports take.
std::map<std::string, flag_use> own_flags() {
  flag_use const sampled{{viewer_format::perfetto, export_format::xprof}, "perfetto and xprof"};
  flag_use const visualdl{{export_format::visualdl}, "visualdl"};
  return {{"--at", {{viewer_format::pprof, viewer_format::folded}, "pprof and folded"}},
          {"--samples", sampled},
          {"--all", sampled},
          {"--min-size",
           {{viewer_format::perfetto, export_format::tf_timeline, export_format::visualdl},
            "perfetto, tf-timeline and visualdl"}},
          {"--brief", {{export_format::grappler}, "grappler"}},
          {"--time-unit", visualdl},
          {"--max-size", visualdl},
          {"--name", visualdl}};
}

void refuse_other_flags(target to, std::set<std::string> const& given) {
  for (auto const& [name, use] : own_flags()) {
    if (!given.contains(name) || std::ranges::count(use.targets, to) > 0) continue;
    throw usage_error{name + " applies only to " + std::string{use.names}};
  }
}

std::string_view form_of(target to) {
  if (to == target{viewer_format::snapshot}) return "pickle";
  if (to == target{viewer_format::pprof}) return "pprof";
  bool const is_json = to == target{viewer_format::perfetto} ||
                       to == target{export_format::xprof} || to == target{export_format::visualdl};
  return is_json ? "json" : "text";
}

}  // namespace

command export_command(invocation& call) {
  struct settings {
    target to;
    std::set<std::string> flags;  ///< Those of `own_flags` that were given.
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
  for (auto const& [name, use] : own_flags()) {
    auto& take = exporter.flags[name].take;
    take = [given, name = name, take](std::string const& text) {
      given->flags.insert(name);
      take(text);
    };
  }
  exporter.form = [given] { return form_of(given->to); };
  call.add_output_flags(exporter.flags);
  call.add_job_flags(exporter.flags);
  exporter.run = [&call, given] {
    refuse_other_flags(given->to, given->flags);
    auto const* const viewer = std::get_if<viewer_format>(&given->to);
    given->options.samples = given->samples.value_or(given->options.samples);
    if (viewer) {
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
