#pragma once

#include <filesystem>
#include <string>

#include "cli/exit_code.hpp"
#include "cli/flags.hpp"
#include "cli/terminal.hpp"
#include "memprof/comparison.hpp"
#include "memprof/overwriting.hpp"
#include "memprof/plans.hpp"
#include "memprof/report.hpp"
#include "memprof/viewers.hpp"

namespace memprof::cli {

void add_graph_flags(flag_list& flags, graph_options& options);

/// What all commands share: the input, where the answer goes, and the exit code.
class invocation {
 public:
  invocation();
  invocation(invocation const&) = delete;
  invocation& operator=(invocation const&) = delete;

  void add_output_flags(flag_list& flags);
  /// `picture` names a further format that the command draws, such as `svg`.
  void add_format_flag(flag_list& flags, std::string const& picture = {});
  void add_job_flags(flag_list& flags, bool needs_path = true);
  /// In place of those, for a command that reads saved results.
  void add_result_flags(flag_list& flags);

  job const& input() const { return _input; }
  exit_code outcome() const { return _outcome; }

  output_format format() const;
  /// By `--format`, or else by what `-o` ends in.
  bool is_format(std::string const& name) const;
  /// Whether the answer is kept for later commands, and so must not be cut short.
  bool saves_a_result() const;

  /// Text is for people, so it is shorter by default than data.
  std::size_t for_text_or_data(std::optional<std::size_t> given, std::size_t text,
                               std::size_t data) const {
    return given.value_or(format() == output_format::text ? text : data);
  }

  /// `style` goes to `write`.
  template <typename Pool>
  void report(result<Pool> const& found, auto... style) {
    bool any_read = found.shards.has_value();
    for (auto const& trace : found.traces) {
      review(trace, format() != output_format::csv);
      any_read = any_read || trace.status != trace_status::failed;
    }
    review(found);
    // An earlier result is worth more than a list of failures.
    if (any_read || !std::filesystem::is_regular_file(_output)) print(found, style...);
  }

  /// For an answer that is drawn from whole `inputs`, and has caveats.
  void report_comparison(auto const& found, std::vector<input_report const*> const& inputs) {
    if (review(inputs, found.caveats)) print(found);
  }
  /// Sets the exit code, unless an input has already set it.
  void reject(std::string_view message, exit_code code);
  /// Done before any command runs. `form` is empty if `--format` or the name of the output decides.
  /// @throws usage_error, output_error if that output is not to be written
  void prepare_output(std::string_view form);
  /// That does this for `input()`; a command that reads more calls it again.
  /// @throws usage_error if the output would replace a file of `read`
  void protect(job const& read, input_kind kind = input_kind::traces);
  /// @throws usage_error if the output holds a shard of the same job that `merged` lacks
  void protect_shards(job_info const& merged) const;
  /// @throws usage_error if `is_given`, and the output has one of `formats`
  void refuse_in(std::initializer_list<output_format> formats, bool is_given,
                 std::string_view flag) const;

  void report(export_result const& exported);
  void save_for_viewer(viewer_options const& options);
  void save_tensorboard_logs();
  void save_packs();
  void save_page(std::function<job_report()> const& make);

  void print(auto const& found, auto... style) const {
    save(_output, [&](std::ostream& out) { write(out, found, format(), style...); }, _limits);
  }

 private:
  /// Reports a failure, and whatever else the output itself has no place for.
  void review(trace_info const& trace, bool output_shows_problems);
  void review(job_info const& whole);
  /// Returns whether the answer is worth printing.
  bool review(std::span<input_report const* const> inputs, std::span<caveat const> caveats);
  std::string_view format_name() const;
  void add_strict_flag(flag_list& flags);
  void note(std::string_view message) const;
  void fail(std::string_view message);

  job _input;
  std::string _format;
  std::string _output;
  std::vector<access_limit> _limits;  ///< On who may read the output.
  bool _strict = false;
  bool _quiet = false;
  std::size_t _errors = 0;
  exit_code _outcome = answered;
};

}  // namespace memprof::cli
