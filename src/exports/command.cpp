#include "memprof/export.hpp"
#include "memprof/plans.hpp"
#include "memprof/viewers.hpp"
#include "questions/answers.hpp"

namespace memprof::questions {
namespace {

using target = std::variant<export_format, viewer_format>;

using named_target = std::pair<std::string_view, target>;

constexpr auto targets = std::to_array<named_target>({{"perfetto", viewer_format::perfetto},
                                                      {"pprof", viewer_format::pprof},
                                                      {"folded", viewer_format::folded},
                                                      {"snapshot", viewer_format::snapshot},
                                                      {"xprof", export_format::xprof},
                                                      {"tf-timeline", export_format::tf_timeline},
                                                      {"grappler", export_format::grappler},
                                                      {"visualdl", export_format::visualdl},
                                                      {"tensorboard", export_format::tensorboard}});

struct flag_use {
  std::vector<target> takers;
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
    if (!given.contains(name) || std::ranges::count(use.takers, to) > 0) continue;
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

outcome save_logs(request const& call) {
  if (!call.has_output_file()) throw usage_error{"--to tensorboard needs -o FOLDER"};
  input_report read;
  for (auto const& file : export_tensorboard(call.input)) {
    read.traces.push_back(file.trace);
    if (file.trace.status != trace_status::failed) save(call.output, file);
  }
  return {.inputs = {std::move(read)}, .reports = outcome::report::problems};
}

outcome document_of(export_result exported) {
  input_report read;
  read.backend = exported.backend;
  read.traces = {exported.trace};
  outcome made{.inputs = {std::move(read)}, .reports = outcome::report::problems};
  if (exported.trace.status == trace_status::failed) return made;
  made.write = [text = std::move(exported.document)](std::ostream& out, output_format /*format*/) {
    out << text;
  };
  return made;
}

}  // namespace

struct export_command final : command_with<export_options> {
  description describe() const override {
    return {.name = "export",
            .about = "Memory in another tool's format",
            .example = "rank3.pickle --to snapshot --from 2s --until 3s -o window.pickle",
            .has_formats = false};
  }

  void add_flags(flag_list& flags) override {
    std::vector<std::string_view> names(targets.size());
    std::ranges::transform(targets, names.begin(), &named_target::first);
    flags
        .choice(
            "--to", names,
            "perfetto: bytes, steps and large blocks over time; pprof, folded: the stacks of what "
            "is live; snapshot: "
            "a pickle for PyTorch's viewer; "
            "xprof: TensorFlow's memory profile, as JSON; tf-timeline: each event with a running "
            "total; grappler: the peaks of a TensorFlow graph; visualdl: its memory views of a "
            "Paddle trace; tensorboard: logs of MegEngine plans, in the folder -o",
            [this](std::size_t index) { _to = targets.at(index).second; })
        .required = true;
    flags.moment(_viewer.at, _viewer.time, _viewer.events, "pprof, folded: default peak");
    flags.sampling(_samples, "perfetto, xprof: points in time; default: 1000");
    flags.size("--min-size", options.min_bytes,
               "perfetto, tf-timeline, visualdl: leave out smaller events");
    flags.on("--brief", options.brief, "grappler: only the peaks, not their tensors");
    flags.choice("--time-unit", options.visualdl.time_unit, {"ns", "us", "ms", "s"},
                 "visualdl: default ms");
    flags.size("--max-size", options.visualdl.max_bytes, "visualdl: leave out larger events");
    flags.text("--name", "TEXT", options.visualdl.name, "visualdl: only names that contain this");
    for (auto const& [name, use] : own_flags()) {
      auto& take = flags[name].take;
      take = [this, name = name, take](std::string const& text) {
        _given.insert(name);
        take(text);
      };
    }
  }

  std::string_view form(request const& /*call*/) const override { return form_of(_to); }

  outcome run(request& call) override {
    refuse_other_flags(_to, _given);
    options.samples = _samples.value_or(options.samples);
    if (auto const* const viewer = std::get_if<viewer_format>(&_to)) {
      _viewer.to = *viewer;
      _viewer.timeline = {options.samples, options.min_bytes};
      return {.inputs = {export_for_viewer(call.or_largest_plan(), call.output, _viewer)},
              .reports = outcome::report::losses};
    }
    options.to = std::get<export_format>(_to);
    options.visualdl.min_bytes = options.min_bytes;
    return options.to == export_format::tensorboard
               ? save_logs(call)
               : document_of(export_trace(call.input, options));
  }

 private:
  target _to;
  std::set<std::string> _given;  ///< Of `own_flags`.
  viewer_options _viewer;
  std::optional<std::size_t> _samples;
};

template std::unique_ptr<command> make<export_command>();

}  // namespace memprof::questions
