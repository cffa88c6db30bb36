#pragma once

#include "job/options/flags.hpp"
#include "memprof/check.hpp"
#include "questions/request.hpp"
#include "render/data/python_classes.hpp"
#include "render/data/rows.hpp"

namespace memprof::questions {

/// What came of a request, whatever the question.
struct outcome {
  /// What the user must be told beside the output.
  enum class report : std::uint8_t {
    failures,  ///< The output shows all else.
    problems,  ///< It has no place for a trace's problems and remarks.
    losses,    ///< The same; but of a job, repairs would repeat for every rank.
  };

  std::vector<input_report> inputs{};  ///< Two, if it compares runs.
  report reports = report::failures;
  std::vector<std::string> notes{};
  check_verdict verdict = check_verdict::passed;

  /// Null if there is nothing to write, or the command has written it.
  std::function<void(std::ostream&, output_format)> write{};
  render::table_filler add_rows{};     ///< Null if the answer is no table.
  std::vector<access_limit> limits{};  ///< Of files that it read beside the job's.
};

/// A question as users ask it. The command line and Python both work from this alone.
class command {
 public:
  enum class input : std::uint8_t { traces, traces_or_none, saved_results, none };

  struct description {
    std::string_view name;
    std::string_view about;    ///< Empty if only Python has the command.
    std::string_view example;  ///< Its arguments.
    input reads = input::traces;
    bool has_formats = true;                       ///< Text, JSON and CSV.
    std::vector<std::string_view> more_formats{};  ///< Such as `svg`.
  };

  virtual ~command() = default;

  virtual description describe() const = 0;

  /// Its own flags, bound to its members.
  virtual void add_flags(jobs::flag_list& /*flags*/) {}

  /// For a command to which some of the common flags mean something else.
  virtual void adjust_flags(jobs::flag_list& /*flags*/) const {}

  /// What it writes, as `refuse_misleading_name` calls it.
  virtual std::string_view form(request const& call) const { return call.form; }

  virtual outcome run(request& call) = 0;

  /// For a command whose answer is a record in Python.
  virtual void add_classes(render::python_classes& /*classes*/) const {}
};

}  // namespace memprof::questions
