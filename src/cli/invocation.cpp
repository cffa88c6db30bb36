#include "cli/invocation.hpp"

#include <unistd.h>

#include <filesystem>

#include "cli/terminal.hpp"
#include "memprof/memory_watch.hpp"
#include "memprof/text.hpp"

namespace memprof::cli {

using namespace jobs;
using namespace questions;

namespace {

/// Text and JSON list the rest.
constexpr std::size_t max_errors_told = 10;

std::vector<std::string_view> formats_of(command::description const& described) {
  std::vector<std::string_view> names{"text", "json", "csv"};
  std::ranges::copy(described.more_formats, std::back_inserter(names));
  return names;
}

/// A shard counts even if all its files failed: `merge` must see that it ran.
bool has_read_any(input_report const& input) {
  return input.shards || std::ranges::any_of(input.traces, [](auto const& trace) {
           return trace.status != trace_status::failed;
         });
}

}  // namespace

invocation::invocation() {
  _call.input.on_note = [this](std::string_view message) { note(message); };
  if (!can_show_progress()) return;
  _call.input.on_progress = [this](progress const& state) {
    if (!_quiet) show_progress(state);
  };
}

flag_list invocation::flags_of(command& asked) {
  auto const described = asked.describe();
  flag_list flags;
  asked.add_flags(flags);
  if (described.has_formats) {
    auto const names = formats_of(described);
    flags.choice("--format", names, "Default: text, or what -o ends in",
                 [this, names](std::size_t index) { _format = names[index]; });
  }
  flags.text("-o,--output", "FILE", _call.output, "Write here, not to standard output");
  flags.on("-q,--quiet", _quiet, "Print no notes or progress, only errors");
  if (described.reads != command::input::none) add_input_flags(flags, described.reads);
  asked.adjust_flags(flags);
  return flags;
}

void invocation::add_input_flags(flag_list& flags, command::input reads) {
  auto& input = _call.input;
  if (reads == command::input::saved_results) {
    flags.texts("RESULT", "", input.paths, "The JSON of analyze or merge, or a folder of them")
        .required = true;
    add_saved_result_flags(flags, input);
  } else {
    flags.texts("PATH", "", input.paths, "A trace, a folder to search, or - for standard input")
        .required = reads == command::input::traces;
  }
  flags.on("--strict", _strict, "Exit with 3 if any memory event was lost, or a rank is missing");
  if (reads != command::input::saved_results) add_job_flags(flags, input);
}

void invocation::choose_form(command const& chosen) {
  auto const named = form_of_name(_call.output);
  _call.form = _format;
  if (_call.form.empty() && std::ranges::count(formats_of(chosen.describe()), named) > 0)
    _call.form = named;
  if (_call.form.empty()) _call.form = _call.input.part ? "json" : "text";
}

void invocation::prepare_output(command const& chosen) {
  choose_form(chosen);
  auto const form = chosen.form(_call);
  // Among the forms of data, `--format` wins over the name.
  bool const asks_for_data = _format == "text" || _format == "json" || _format == "csv";
  _call.prepare_output(
      form, asks_for_data && (_call.output.ends_with(".json") || _call.output.ends_with(".csv")));
  if (form == "html") refuse_terminal(_call.output, "a page");
  if (form == "pack") refuse_terminal(_call.output, "a pack");
  if (form == "pickle" || form == "pprof") refuse_terminal(_call.output, "this export");
}

exit_code invocation::run(command& chosen) {
  prepare_output(chosen);
  memory_watch const watch{_call.input};
  auto const made = chosen.run(_call);
  for (auto const& input : made.inputs) review(input, made.reports);
  for (auto const& message : made.notes) note(message);

  // An earlier result is worth more than a list of failures.
  bool const has_answer = made.inputs.empty() || std::ranges::any_of(made.inputs, has_read_any);
  if (made.write && (has_answer || !std::filesystem::is_regular_file(_call.output))) {
    auto format = _call.form == "json" ? output_format::json : output_format::text;
    if (_call.form == "csv") format = output_format::csv;
    // The tasks of an array have no step before them in which to make their folder.
    if (std::error_code told_by_save; _call.input.part) {
      std::filesystem::create_directories(std::filesystem::path{_call.output}.parent_path(),
                                          told_by_save);
    }
    std::ranges::copy(made.limits, std::back_inserter(_call.limits));
    auto const write = [&](std::ostream& out) {
      if (_call.form == "text" && !_call.has_output_file())
        render::set_style(out, style_for(STDOUT_FILENO));
      made.write(out, format);
    };
    save(_call.output, write, _call.limits);
  }
  review(made.verdict);
  return _code;
}

void invocation::review(input_report const& input, outcome::report reports) {
  auto const traces = input.traces.size();
  std::map<std::string, int> remarks;
  for (auto const& trace : input.traces) {
    if (reports != outcome::report::losses || traces == 1 ||
        trace.status != trace_status::complete) {
      review(trace, reports != outcome::report::failures);
    } else if (!trace.remark.empty()) {
      ++remarks[trace.remark];
    }
  }
  for (auto const& [remark, count] : remarks)
    note(std::to_string(count) + " of " + std::to_string(traces) + " traces: " + remark);
  if (reports == outcome::report::failures && _errors > max_errors_told && _call.form != "csv") {
    tell("and " + std::to_string(_errors - max_errors_told) +
         " more; --format json lists them all");
  }
  _errors = 0;
  review_gaps(input);
}

void invocation::review(trace_info const& trace, bool with_problems) {
  bool const has_failed = trace.status == trace_status::failed;
  if (has_failed || (trace.status == trace_status::partial && _strict)) {
    _code = bad_input;
    if (++_errors <= max_errors_told || with_problems) {
      tell(has_failed ? trace.error
                      : trace.path + ": memory events were lost, and --strict is set");
    }
  }
  if (!with_problems) return;
  if (!trace.remark.empty()) note(trace.path + ": " + trace.remark);
  if (auto const text = doubt_text(trace); !text.empty()) note(trace.path + ": " + text);
  for (auto const& [name, meaning, count] : trace.problems) {
    note(trace.path + ": " + std::string{name} + " (" + std::to_string(count) +
         "): " + std::string{meaning});
  }
}

void invocation::review_gaps(job_info const& whole) {
  if (auto const ranks = missing_ranks_text(whole); !ranks.empty()) {
    _strict ? fail(ranks + ", and --strict is set") : note(ranks);
  }
  if (auto const shards = missing_shards_text(whole); !shards.empty() && !_call.input.part)
    fail(shards);
}

void invocation::review(check_verdict verdict) {
  if (verdict == check_verdict::passed) return;
  bool const has_failed = verdict == check_verdict::failed;
  if (_call.form != "text" || !_call.output.empty()) {
    tell(has_failed
             ? "the check failed"
             : "the check is inconclusive: its input has gaps or doubts, or nothing to check");
  }
  if (_code == answered) _code = has_failed ? check_failed : bad_input;
}

void invocation::note(std::string_view message) const {
  if (!_quiet) tell(message);
}

void invocation::fail(std::string_view message) {
  tell(message);
  _code = bad_input;
}

}  // namespace memprof::cli
