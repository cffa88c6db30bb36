#pragma once

#include <array>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "io/input_file.hpp"
#include "model/trace.hpp"
#include "readers/json/picks.hpp"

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
class event {
 public:
  static constexpr auto keys =
      std::to_array<std::string_view>({"ph", "cat", "name", "pid", "tid", "ts", "dur", "id"});

  explicit event(json::picked_values const& values) : _values{values} {}

  std::string_view phase() const { return _values[0]; }
  std::string_view category() const { return _values[1]; }
  std::string_view name() const { return _values[2]; }
  std::string_view pid() const { return _values[3]; }
  std::string_view tid() const { return _values[4]; }
  std::string_view time() const { return _values[5]; }      ///< In microseconds.
  std::string_view duration() const { return _values[6]; }  ///< Likewise.
  std::string_view id() const { return _values[7]; }

  /// `index` is in the `arg_keys` that were given to `read_events`.
  std::string_view arg(std::size_t index) const { return _values[keys.size() + index]; }
  /// The last argument whose key is not among those.
  std::string_view other_arg() const { return _values[json::picks::other_inner]; }

 private:
  json::picked_values const& _values;
};

/// What a dialect keeps of one piece's events. Text stays valid until the next `clear`.
class batch {
 public:
  virtual ~batch() = default;

  virtual void clear() = 0;
  /// Called on any thread, while other batches are being filled or committed.
  virtual void add(event const& next) = 0;
  /// Likewise, after the last `add`.
  virtual void prepare() {}
  /// Called for one batch at a time, in file order.
  virtual void commit() = 0;
};

bool is_chrome_trace(std::string_view head);

/// Returns the file's other top-level members, from before and after the events, as one object.
/// Counts in `trace` what was mended or lost.
/// At most 22 `arg_keys` fit.
/// @throws input_error if the events never begin
std::string read_events(io::input_file& file, json::key_list arg_keys,
                        std::function<std::unique_ptr<batch>()> const& make_batch,
                        model::trace& trace);

}  // namespace memprof::readers::chrome_trace
