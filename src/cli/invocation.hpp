#pragma once

#include "cli/exit_code.hpp"
#include "questions/command.hpp"

namespace memprof::cli {

/// One run of the program: the flags that all commands share, its messages and its exit code.
class invocation {
 public:
  invocation();
  invocation(invocation const&) = delete;
  invocation& operator=(invocation const&) = delete;

  /// The command's own, and those that it shares. Both it and this must outlive them.
  jobs::flag_list flags_of(questions::command& asked);

  exit_code run(questions::command& chosen);

 private:
  void add_input_flags(jobs::flag_list& flags, questions::command::input reads);
  void choose_form(questions::command const& chosen);
  void prepare_output(questions::command const& chosen);

  /// Each tells what the output itself has no place for.
  void review(input_report const& input, questions::outcome::report reports);
  void review(trace_info const& trace, bool with_problems);
  void review_gaps(job_info const& whole);
  void review(check_verdict verdict);

  void note(std::string_view message) const;
  void fail(std::string_view message);

  questions::request _call;
  std::string _format;  ///< As `--format` gives it.
  bool _strict = false;
  bool _quiet = false;
  std::size_t _errors = 0;  ///< Of the current input.
  exit_code _code = answered;
};

}  // namespace memprof::cli
