#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "io/input_file.hpp"
#include "model/trace.hpp"
#include "readers/json/parser.hpp"

/// Chrome's trace format: `{..., "traceEvents": [EVENT, ...], ...}`, or the bare array.
///
/// The file is streamed in pieces, which any thread parses, so its size has no limit. Invalid JSON
/// is mended where that is safe; otherwise reading resumes at the next event.
///
/// A dialect is a reader whose `recognises` calls `is_chrome_trace` and looks for its own marks in
/// the head, and whose `read` calls `read_events` with its own kind of `batch`.
namespace memprof::readers::chrome_trace {

/// Each field is the text of a JSON value, quotes included, or empty if absent. Read them with
/// json/tokens.hpp and `json::text`.
struct event {
  std::string_view phase;
  std::string_view category;
  std::string_view name;
  std::string_view pid;
  std::string_view tid;
  std::string_view time;                 ///< In microseconds.
  std::string_view duration;             ///< In microseconds.
  std::span<json::member const> fields;  ///< All but `args`. The span lasts only during `add`.
  std::span<json::member const> args;    ///< Likewise.
};

/// What a dialect keeps of one piece's events. Text stays valid until the next `clear`.
class batch {
 public:
  virtual ~batch() = default;

  virtual void clear() = 0;
  /// Called on any thread, while other batches are being filled or committed.
  virtual void add(event const& next) = 0;
  /// Called for one batch at a time, in file order.
  virtual void commit() = 0;
};

bool is_chrome_trace(std::string_view head);

/// Returns the file's other top-level members, from before and after the events, as one object.
/// Counts in `trace` what was mended or lost.
/// @throws input_error if the events never begin
std::string read_events(io::input_file& file,
                        std::function<std::unique_ptr<batch>()> const& make_batch,
                        model::trace& trace);

}  // namespace memprof::readers::chrome_trace
