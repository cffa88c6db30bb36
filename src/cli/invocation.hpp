#pragma once

#include <filesystem>
#include <string>

#include "cli/flags.hpp"
#include "memprof/plans.hpp"

namespace memprof::cli {

enum exit_code : std::uint8_t {
  answered = 0,
  check_failed = 1,
  bad_usage = 2,
  bad_input = 3,
  run_failed = 4
};

/// Prints one line to standard error.
void tell(std::string_view message);

void add_graph_flags(flag_list& flags, graph_options& options);

/// What all commands share: the input, where the answer goes, and the exit code.
class invocation {
 public:
  void add_output_flags(flag_list& flags);
  void add_format_flag(flag_list& flags);
  void add_job_flags(flag_list& flags, bool needs_path = true);

  job const& input() const { return _input; }
  exit_code outcome() const { return _outcome; }

  /// Text is for people, so it is shorter by default than data.
  std::size_t for_text_or_data(std::optional<std::size_t> given, std::size_t text,
                               std::size_t data) const {
    return given.value_or(_format == output_format::text ? text : data);
  }

  template <typename Pool>
  void report(result<Pool> const& found) {
    bool any_read = false;
    for (auto const& trace : found.traces) {
      review(trace, _format != output_format::csv);
      any_read = any_read || trace.status != trace_status::failed;
    }
    // An earlier result is worth more than a list of failures.
    if (any_read || !std::filesystem::is_regular_file(_output)) print(found);
  }

  void report(export_result const& exported);
  void save_tensorboard_logs();

  void print(auto const& found) const {
    save(_output, [&](std::ostream& out) { write(out, found, _format); });
  }

 private:
  /// Reports a failure, and whatever else the output itself has no place for.
  void review(trace_info const& trace, bool output_shows_problems);
  void note(std::string_view message) const;

  job _input;
  output_format _format = output_format::text;
  std::string _output;
  bool _strict = false;
  bool _quiet = false;
  exit_code _outcome = answered;
};

}  // namespace memprof::cli
