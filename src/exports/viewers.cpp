#include "memprof/viewers.hpp"
#include "exports/curves/writers.hpp"
#include "exports/snapshot/history.hpp"
#include "exports/stacks/stack_catalog.hpp"
#include "questions/answers.hpp"

namespace memprof {

using namespace render;
using namespace replay;

namespace {

struct destination {
  std::string const& path;
  std::vector<access_limit> limits;

  void write(std::function<void(std::ostream&)> const& writer) const { save(path, writer, limits); }
};

/// An earlier export is worth more than an empty one.
void require_a_trace(auto const& traces) {
  auto const failed = std::ranges::count(traces, trace_status::failed, &trace_info::status);
  if (failed == 0 || failed < std::ssize(traces)) return;
  throw input_error{traces.front().error +
                    (failed > 1 ? "; no other trace could be read either" : "")};
}

input_report export_curves(job const& input, destination const& output,
                           timeline_options const& options, auto find, auto write) {
  auto const answer =
      questions::ask_each(input, "The file does not tell how much was reserved.", find, options);
  require_a_trace(answer.traces);

  output.write([&](std::ostream& out) { write(out, answer, options.which); });
  return report_of(answer);
}

input_report export_stacks(job const& input, destination const& output,
                           viewer_options const& options) {
  exports::stack_catalog catalog;
  auto const answer = questions::ask_each(
      input, "The file records no failed allocation.", [&](auto const& selected) {
        return catalog.add(selected,
                           {.at = options.at, .time = options.time, .events = options.events});
      });
  require_a_trace(answer.traces);
  auto const write =
      options.to == viewer_format::pprof ? exports::write_pprof : exports::write_folded;
  output.write([&](std::ostream& out) { write(out, answer, catalog.names()); });
  return report_of(answer);
}

/// Written while the trace is at hand, since it grows with the events.
input_report export_snapshot(job const& input, destination const& output) {
  jobs::job_runner runner{input};
  if (runner.files().size() != 1) {
    throw usage_error{fmt::format(
        "a snapshot holds one trace, but {} were found; name a file, or choose with --rank",
        runner.files().size())};
  }
  input_report answer;
  bool is_written = false;
  output.write([&](std::ostream& out) {
    auto traces =
        runner.ask_all([&](selected_trace const& selected, trace_info& trace, std::size_t) {
          // A name that matches no pool is refused below, and must leave nothing in a pipe.
          if (selected.pools.empty()) return;
          exports::snapshot::write_snapshot(out, selected);
          auto const caveat = exports::snapshot::made_up_parts(selected);
          trace.remark += (trace.remark.empty() || caveat.empty() ? "" : " ") + caveat;
          is_written = true;
        });
    require_a_trace(traces);
    answer = {runner.finish(), std::move(traces)};
    if (!is_written) {
      throw input_error{fmt::format("{}: nothing to export. {}", answer.traces.front().path,
                                    answer.traces.front().remark)};
    }
  });
  return answer;
}

}  // namespace

input_report export_for_viewer(job const& input, std::string const& output,
                               viewer_options const& options) {
  refuse_to_overwrite(input, output);

  destination const target{output, access_limits_of(input)};
  switch (options.to) {
    case viewer_format::snapshot: return export_snapshot(input, target);
    case viewer_format::pprof:
    case viewer_format::folded: return export_stacks(input, target, options);
    case viewer_format::svg:
      return export_curves(input, target, options.timeline, find_curves, exports::write_svg);
    default:
      return export_curves(input, target, options.timeline, exports::find_tracks,
                           exports::write_perfetto);
  }
}

}  // namespace memprof
