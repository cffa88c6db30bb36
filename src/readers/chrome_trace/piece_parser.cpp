#include "readers/chrome_trace/piece_parser.hpp"

#include <algorithm>
#include <array>
#include <cstring>

#include "model/limits.hpp"
#include "readers/json/repair.hpp"
#include "readers/json/tokens.hpp"

namespace memprof::readers::chrome_trace {
namespace {

constexpr auto npos = std::string_view::npos;
constexpr std::string_view phase_key = R"("ph")";

/// Much faster than `find` for a word that starts with a quote.
bool contains(std::string_view text, std::string_view word) {
  return memmem(text.data(), text.size(), word.data(), word.size()) != nullptr;
}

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

bool leads_to_another_trace(std::string_view text) {
  return text.substr(0, text.find(phase_key)).find(events_key) != npos;
}

/// simdjson skips a nested value by its brackets alone. So it sees no depth, and after a bare quote
/// it can run on through the events that follow.
bool needs_a_closer_look(std::string_view text) {
  constexpr std::size_t least_event_bytes = 40;
  if (text.size() < least_event_bytes || text.front() == '"') return false;
  if (contains(text, phase_key)) return true;
  constexpr auto levels = static_cast<std::int64_t>(model::limits::nesting.most()) - 2;
  std::int64_t depth = 0;
  return std::ssize(text) > 2 * levels && std::ranges::any_of(text, [&depth](char c) {
           depth += (c == '[' || c == '{' ? 1 : 0) - (c == ']' || c == '}' ? 1 : 0);
           return depth > levels;
         });
}

/// Nor does it check escapes.
bool has_a_bad_escape(std::string_view name) {
  std::string mended;
  return name.find('\\') != npos && json::repair_value(name, mended) != json::repair_outcome::valid;
}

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

bool piece_parser::parse_by_layouts(std::string_view list, batch& events) {
  events.clear();
  if (!json::is_utf8(list)) return false;
  while (!list.empty() && json::is_space(list.back())) list.remove_suffix(1);
  event const next{_layouts.picked()};
  while (!list.empty()) {
    if (!_layouts.take_object(list) ||
        std::ranges::any_of(_layouts.containers(), needs_a_closer_look) ||
        (_layouts.has_escapes() && has_a_bad_escape(next.name()))) {
      return false;
    }
    events.add(next);
  }
  return true;
}

bool piece_parser::parse_quickly(std::string_view array, batch* events) {
  // simdjson does not look inside what it skips, so it could step over a hole of zeros.
  if (array.find('\0') != npos) return false;
  bool is_sure = true;
  auto const check_and_add = [&](auto fields, auto args) {
    _wanted.pick(fields, args, _picked);
    is_sure = is_sure && std::ranges::none_of(fields, needs_a_closer_look, &json::member::value) &&
              std::ranges::none_of(args, needs_a_closer_look, &json::member::value) &&
              !has_a_bad_escape(event{_picked}.name());
    if (events) events->add(event{_picked});
  };
  return _parser.for_each_object(array, _wanted.opened, check_and_add) && is_sure;
}

int piece_parser::settle_repair(std::string_view event, std::size_t mended_start) {
  // A flaw that is never read counts nowhere, whichever piece its event falls into.
  _alone.assign("[").append(event).append("]").append(json::padding, ' ');
  if (!parse_quickly(std::string_view{_alone}.substr(0, event.size() + 2), nullptr)) return 1;
  _mended.erase(mended_start).append(event);
  return 0;
}

piece_result piece_parser::parse(std::string& text, batch& events) {
  auto const length = text.size();
  text.append("]").append(json::padding, ' ');
  bool valid = parse_by_layouts(std::string_view{text}.substr(0, length), events);
  if (!valid && text.front() == ',') {
    text.front() = '[';
    events.clear();
    valid = parse_quickly(std::string_view{text}.substr(0, length + 1), &events);
    text.front() = ',';
  }
  text.resize(length);
  return valid ? piece_result{} : parse_mending(text, events);
}

piece_result piece_parser::parse_mending(std::string_view text, batch& events) {
  piece_result result;
  _mended = "[";
  auto const last_phase = text.rfind(phase_key);
  auto const after_the_events = last_phase == npos ? text.size() : text.size() - last_phase;
  while (!(text = json::skip_space(text)).empty()) {
    if (text.front() == ',') {
      text.remove_prefix(1);
      continue;
    }
    if (text.front() == ']' && (text.size() <= after_the_events ||
                                (result.skipped == 0 && leads_to_another_trace(text)))) {
      result.array_ended = true;
      text.remove_prefix(1);
      break;
    }
    auto const* const start = text.data();
    auto const mended_start = _mended.size();
    auto const outcome =
        text.front() == '{' ? json::repair_value(text, _mended) : json::repair_outcome::broken;
    if (outcome == json::repair_outcome::unfinished) break;
    if (json::succeeded(outcome)) {
      if (outcome == json::repair_outcome::mended) {
        result.mended += settle_repair({start, text.data()}, mended_start);
      }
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
  events.clear();
  auto const add = [&](auto fields, auto args) {
    _wanted.pick(fields, args, _picked);
    events.add(event{_picked});
  };
  if (!_parser.for_each_object(std::string_view{_mended}.substr(0, length), _wanted.opened, add)) {
    ++result.skipped;
  }
  return result;
}

}  // namespace memprof::readers::chrome_trace
