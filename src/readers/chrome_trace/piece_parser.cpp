#include "readers/chrome_trace/piece_parser.hpp"

#include <algorithm>
#include <array>

#include "readers/json/repair.hpp"
#include "readers/json/tokens.hpp"

namespace memprof::readers::chrome_trace {
namespace {

constexpr auto npos = std::string_view::npos;

/// Whether the `{` at `at` is followed by a key that events start with, and is no member's value.
bool starts_event(std::string_view text, std::size_t at) {
  constexpr auto first_keys =
      std::to_array<std::string_view>({R"("ph")", R"("name")", R"("cat")", R"("args")", R"("pid")",
                                       R"("tid")", R"("ts")", R"("id")", R"("dur")", R"("bp")"});
  auto const before = at == 0 ? npos : text.find_last_not_of(" \t\r\n", at - 1);
  if (before != npos && (text[before] == ':' || text[before] == '[')) return false;
  auto const inside = json::skip_space(text.substr(at + 1));
  return std::ranges::any_of(first_keys, [&](auto key) { return inside.starts_with(key); });
}

std::size_t next_event_start(std::string_view text) {
  auto at = text.find('{', 1);
  while (at != npos && !starts_event(text, at)) at = text.find('{', at + 1);
  return at;
}

event event_of(std::span<json::member const> fields, std::span<json::member const> args) {
  event found;
  found.fields = fields;
  found.args = args;
  for (auto const& [key, value] : fields) {
    if (key == "ph") found.phase = value;
    if (key == "ts") found.time = value;
    if (key == "cat") found.category = value;
    if (key == "pid") found.pid = value;
    if (key == "tid") found.tid = value;
    if (key == "dur") found.duration = value;
    if (key == "name") found.name = value;
  }
  return found;
}

/// Whether `after`, which follows a `]`, shows that bracket to have closed the array of events.
bool follows_the_events(std::string_view after) { return after.find("\"ph\"") == npos; }

}  // namespace

std::size_t last_event_start(std::string_view text) {
  for (auto at = text.rfind('{'); at != npos && at > 0; at = text.rfind('{', at - 1)) {
    auto const before = text.find_last_not_of(" \t\r\n", at - 1);
    if (before != npos && before > 0 && text[before] == ',' && starts_event(text, at)) {
      return before;
    }
  }
  return npos;
}

bool piece_parser::parse_valid(std::string_view array, batch& events) {
  events.clear();
  return _parser.for_each_object(array, "args", [&](auto fields, auto args) {
    if (!fields.empty()) events.add(event_of(fields, args));
  });
}

piece_result piece_parser::parse(std::string& text, batch& events) {
  auto const length = text.size();
  text.append("]").append(json::padding, ' ');
  // simdjson does not look inside what it skips, so it could step over a hole of zeros.
  if (text.front() == ',' && text.find('\0') == npos) {
    text.front() = '[';
    bool const valid = parse_valid(std::string_view{text}.substr(0, length + 1), events);
    text.front() = ',';
    if (valid) {
      text.resize(length);
      return {};
    }
  }
  text.resize(length);
  return parse_mending(text, events);
}

piece_result piece_parser::parse_mending(std::string_view text, batch& events) {
  piece_result result;
  _mended = "[";
  while (!(text = json::skip_space(text)).empty()) {
    if (text.front() == ',') {
      text.remove_prefix(1);
      continue;
    }
    if (text.front() == ']' && follows_the_events(text)) {
      result.array_ended = true;
      text.remove_prefix(1);
      break;
    }
    auto const outcome =
        text.front() == '{' ? json::repair_value(text, _mended) : json::repair_outcome::broken;
    if (outcome == json::repair_outcome::unfinished) break;
    if (json::succeeded(outcome)) {
      result.mended += outcome == json::repair_outcome::mended ? 1 : 0;
      _mended += ',';
    } else {
      ++result.skipped;
      text.remove_prefix(std::min(next_event_start(text), text.size()));
    }
  }
  result.rest = text;
  _mended += "{}]";
  auto const length = _mended.size();
  _mended.append(json::padding, ' ');
  if (!parse_valid(std::string_view{_mended}.substr(0, length), events)) ++result.skipped;
  return result;
}

}  // namespace memprof::readers::chrome_trace
