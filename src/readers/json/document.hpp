#pragma once

#include <simdjson.h>

#include <optional>

#include "io/input_file.hpp"
#include "model/trace.hpp"

namespace memprof::readers::json {

/// A whole JSON file as a tree, mended if it must be.
class document {
 public:
  /// Of a file that stops early, the outer `levels` of objects and arrays keep their whole records.
  /// @throws input_error if that leaves nothing
  document(io::input_file& file, model::column_store& store, int levels);
  /// The same for a part of a file, which begins at `first_byte`.
  document(std::string_view part, std::int64_t first_byte, int levels);

  simdjson::dom::element root() const { return _root; }
  std::optional<early_end> const& ended_early() const { return _ended_early; }

  bool is_followed_by_another() const { return _problems[model::problem::further_traces] > 0; }

  /// Counts in `trace` what was mended or lost.
  void report_to(model::trace& trace) const;

 private:
  simdjson::error_code parse(std::string_view text);

  simdjson::dom::parser _parser;
  simdjson::dom::element _root;
  model::problem_counts _problems;
  std::optional<early_end> _ended_early;
};

}  // namespace memprof::readers::json
