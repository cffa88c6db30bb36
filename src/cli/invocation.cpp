#include "cli/invocation.hpp"

#include <cctype>
#include <map>

namespace memprof::cli {

namespace {
/// Text and JSON list the rest.
constexpr std::size_t max_errors_told = 10;
}  // namespace

invocation::invocation() {
  _input.on_note = [this](std::string_view message) { note(message); };
  if (!can_show_progress()) return;
  _input.on_progress = [this](progress const& state) {
    if (!_quiet) show_progress(state);
  };
}

bool invocation::is_format(std::string const& name) const {
  if (!_format.empty()) return _format == name;
  auto ending = std::filesystem::path{_output}.extension().string();
  std::ranges::transform(ending, ending.begin(), [](unsigned char c) { return std::tolower(c); });
  return ending == '.' + name || (ending == ".htm" && name == "html");
}

std::string_view invocation::format_name() const {
  constexpr std::array<std::string_view, 3> names{"text", "json", "csv"};
  return names.at(static_cast<std::size_t>(format()));
}

void invocation::prepare_output(std::string_view form) {
  // Among the forms of data, `--format` wins over the name.
  bool const is_overruled =
      form.empty() && !_format.empty() && (_output.ends_with(".json") || _output.ends_with(".csv"));
  if (form != "pack") protect(_input);  // Only `pack_traces` knows what it will write.
  if (!is_overruled) refuse_misleading_name(_output, form.empty() ? format_name() : form);
}

void invocation::protect(job const& read, input_kind kind) {
  if (_output.empty() || _output == "-") return;
  refuse_to_overwrite(read, _output, kind);
  std::ranges::copy(access_limits_of(read), std::back_inserter(_limits));
}

void invocation::protect_shards(job_info const& merged) const {
  if (!merged.shards || merged.shards->is_whole() || !std::filesystem::is_regular_file(_output)) {
    return;
  }
  job earlier;
  earlier.paths = {_output};
  auto const stored = merge(earlier).shards;
  if (!stored || stored->job != merged.shards->job || stored->count != merged.shards->count ||
      std::ranges::includes(merged.shards->held, stored->held)) {
    return;
  }
  throw usage_error{"-o would overwrite " + _output + ", which holds a shard that the input lacks"};
}

void invocation::refuse_in(std::initializer_list<output_format> formats, bool is_given,
                           std::string_view flag) const {
  if (!is_given || std::ranges::count(formats, format()) == 0) return;
  throw usage_error{std::string{flag} + " does not apply to this command's " +
                    std::string{format_name()} + " output"};
}

output_format invocation::format() const {
  if (is_format("csv")) return output_format::csv;
  return is_format("json") || (_format.empty() && _input.part) ? output_format::json
                                                               : output_format::text;
}

bool invocation::saves_a_result() const {
  return format() == output_format::json && (_input.part || (!_output.empty() && _output != "-"));
}

void invocation::note(std::string_view message) const {
  if (!_quiet) tell(message);
}

void invocation::add_output_flags(flag_list& flags) {
  flags.text("-o,--output", "FILE", _output, "Write here, not to standard output");
  flags.on("-q,--quiet", _quiet, "Print no notes or progress, only errors");
}

void invocation::add_format_flag(flag_list& flags, std::string const& picture) {
  std::vector<std::pair<std::string, std::string>> names;
  for (auto const* name : {"text", "json", "csv"}) names.emplace_back(name, name);
  if (!picture.empty()) names.emplace_back(picture, picture);
  flags.choice("--format", _format, names, "Default: text, or what -o ends in");
}

void invocation::add_strict_flag(flag_list& flags) {
  flags.on("--strict", _strict, "Exit with 3 if any memory event was lost, or a rank is missing");
}

void invocation::review(job_info const& whole) {
  if (_errors > max_errors_told && format() != output_format::csv) {
    tell("and " + std::to_string(_errors - max_errors_told) +
         " more; --format json lists them all");
  }
  if (auto const ranks = missing_ranks_text(whole); !ranks.empty()) {
    _strict ? fail(ranks + ", and --strict is set") : note(ranks);
  }
  if (auto const shards = missing_shards_text(whole); !shards.empty() && !_input.part) fail(shards);
}

void invocation::fail(std::string_view message) {
  tell(message);
  _outcome = bad_input;
}

void invocation::report(export_result const& exported) {
  review(exported.trace, false);
  if (exported.trace.status == trace_status::failed) return;
  save(_output, [&](std::ostream& out) { out << exported.document; }, _limits);
}

void invocation::save_for_viewer(viewer_options const& options) {
  if (options.to == viewer_format::pprof || options.to == viewer_format::snapshot) {
    refuse_terminal(_output, "this export");
  }
  auto const exported = export_for_viewer(_input, _output, options);
  std::map<std::string, int> remarks;
  for (auto const& trace : exported.traces) {
    // Of a job, only losses: repairs would repeat for every rank.
    if (exported.traces.size() == 1 || trace.status != trace_status::complete) {
      review(trace, false);
    } else if (!trace.remark.empty()) {
      ++remarks[trace.remark];
    }
  }
  for (auto const& [remark, traces] : remarks) {
    note(std::to_string(traces) + " of " + std::to_string(exported.traces.size()) +
         " traces: " + remark);
  }
  _errors = 0;  // Each has been told.
  review(exported);
}

void invocation::save_tensorboard_logs() {
  if (_output.empty() || _output == "-") throw usage_error{"--to tensorboard needs -o FOLDER"};
  for (auto const& file : export_tensorboard(_input)) {
    review(file.trace, false);
    if (file.trace.status != trace_status::failed) save(_output, file);
  }
}

void invocation::review(trace_info const& trace, bool output_shows_problems) {
  if (trace.status == trace_status::failed || (trace.status == trace_status::partial && _strict)) {
    _outcome = bad_input;
    if (++_errors <= max_errors_told || !output_shows_problems) {
      tell(trace.status == trace_status::failed
               ? trace.error
               : trace.path + ": memory events were lost, and --strict is set");
    }
  }
  if (output_shows_problems) return;
  if (!trace.remark.empty()) note(trace.path + ": " + trace.remark);
  if (auto const text = doubt_text(trace); !text.empty()) note(trace.path + ": " + text);
  for (auto const& [name, meaning, count] : trace.problems) {
    note(trace.path + ": " + std::string{name} + " (" + std::to_string(count) +
         "): " + std::string{meaning});
  }
}

}  // namespace memprof::cli
