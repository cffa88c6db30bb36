#pragma once

#include <string>
#include <string_view>

#include "readers/chrome_trace/events.hpp"
#include "readers/json/layout_parser.hpp"

namespace memprof::readers::chrome_trace {

inline constexpr std::string_view events_key = R"("traceEvents")";

/// What came of one piece of the array of events.
struct piece_result {
  std::int64_t mended = 0;
  std::int64_t skipped = 0;
  bool array_ended = false;
  /// What follows the array, or else the start of an event that the piece does not finish.
  std::string_view rest;
};

class piece_parser {
 public:
  explicit piece_parser(json::key_list arg_keys) : _wanted{event::keys, "args", arg_keys} {}

  /// Refills `events` from `text`, which starts at the comma before an event. Both keep views of
  /// it.
  piece_result parse(std::string& text, batch& events);

 private:
  bool parse_by_layouts(std::string_view list, batch& events);
  bool parse_quickly(std::string_view array, batch* events);
  /// Undoes the latest repair if `event` parses without it. Returns how many repairs stand.
  int settle_repair(std::string_view event, std::size_t mended_start);
  piece_result parse_mending(std::string_view text, batch& events);

  json::picks _wanted;
  json::layout_parser _layouts{_wanted};
  json::picked_values _picked;
  json::array_parser _parser;
  std::string _mended;
  std::string _alone;
};

/// The comma before the last event that starts in `text`, or npos; never 0.
/// This is a guess, since an object inside an event can look the same.
std::size_t last_event_start(std::string_view text);

}  // namespace memprof::readers::chrome_trace
