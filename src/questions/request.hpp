#pragma once

#include "memprof/overwriting.hpp"

namespace memprof::questions {

/// One call of a command, from the command line or from Python.
struct request {
  job input;
  std::optional<job> baseline;  ///< From Python, where it need not be files.
  std::string output;           ///< Empty or `-` for standard output.

  /// `text`, `json`, `csv`, or another that the command offers. Empty if the caller will take
  /// several.
  std::string form;

  std::vector<access_limit> limits;  ///< On who may read the output.

  bool has_output_file() const { return !output.empty() && output != "-"; }

  /// Whether the answer is kept for later commands, and so must not be cut short.
  bool saves_a_result() const {
    return form.empty() || (form == "json" && (input.part || has_output_file()));
  }

  /// Text is for people, so it is shorter by default than data.
  std::size_t length(std::optional<std::size_t> given, std::size_t in_text,
                     std::size_t in_data = 0) const {
    return given.value_or(form == "text" ? in_text : in_data);
  }

  /// @throws usage_error if `is_given`, and the output has one of `forms`
  void refuse_in(std::initializer_list<std::string_view> forms, bool is_given,
                 std::string_view flag) const;

  /// Done before a command runs, with what it will write.
  /// @throws usage_error, output_error if the output is not to be written
  void prepare_output(std::string_view written, bool overrules_name = false);

  /// That does this for `input`; a command that reads more does it again.
  /// @throws usage_error if the output would replace a file of `read`
  void protect(job const& read, input_kind kind = input_kind::traces);

  /// `input`, for a question that would otherwise have nothing to show of a JAX trace from a CPU.
  job or_largest_plan() const;

  /// `input`, but of other files.
  job with_paths(std::vector<std::string> paths) const;
};

}  // namespace memprof::questions
