#include "readers/json/parser.hpp"

#include <simdjson.h>

#include "readers/json/repair.hpp"
#include "readers/json/tokens.hpp"

namespace memprof::readers::json {
namespace {

namespace ondemand = simdjson::ondemand;

static_assert(padding >= simdjson::SIMDJSON_PADDING);

/// Consumes `value`. False if it is malformed.
bool take_text(ondemand::value value, std::string_view& text) {
  text = value.raw_json_token();
  if (text.empty()) return false;
  char const closer = text.front() == '{' ? '}' : ']';
  if (text.front() == '{' || text.front() == '[') {
    ondemand::object object;
    ondemand::array array;
    bool const failed = closer == '}' ? value.get_object().get(object) != simdjson::SUCCESS ||
                                            object.raw_json().get(text) != simdjson::SUCCESS
                                      : value.get_array().get(array) != simdjson::SUCCESS ||
                                            array.raw_json().get(text) != simdjson::SUCCESS;
    if (failed) return false;
    text = text.substr(0, text.rfind(closer) + 1);
    return !text.empty();
  }
  while (is_space(text.back())) text.remove_suffix(1);
  return text.front() != ',' && text.front() != '}' && text.front() != ']' && text.front() != ':';
}

/// Calls `take(key, value)`, which must consume the value, for each member while it returns true.
template <typename Take>
bool for_each_member(ondemand::value container, Take take) {
  ondemand::object object;
  if (container.get_object().get(object) != simdjson::SUCCESS) return false;
  for (auto entry : object) {
    ondemand::field field;
    if (std::move(entry).get(field) != simdjson::SUCCESS) return false;
    // The key ends at the last quote before its value.
    auto const* const key = field.key().raw();
    auto const* end = field.value().raw_json_token().data() - 1;
    while (end > key && *end != '"') --end;
    if (!take(std::string_view{key, end}, field.value())) return false;
  }
  return true;
}

bool collect_members(ondemand::value object, std::vector<member>& found) {
  return for_each_member(object, [&](std::string_view key, ondemand::value value) {
    return take_text(value, found.emplace_back(member{key, {}}).value);
  });
}

/// A value copied into an array of its own, since simdjson wants padding and treats roots apart.
class lone_value {
 public:
  explicit lone_value(std::string_view text)
      : _original{text}, _copy{"[" + std::string{text} + "]"} {}

  bool get(ondemand::value& value) {
    return _parser.iterate(_copy).get(_document) == simdjson::SUCCESS &&
           _document.at(0).get(value) == simdjson::SUCCESS;
  }

  std::string_view in_original(std::string_view part) const {
    return _original.substr(static_cast<std::size_t>(part.data() - _copy.data()) - 1, part.size());
  }

 private:
  std::string_view _original;
  simdjson::padded_string _copy;
  ondemand::parser _parser;
  ondemand::document _document;
};

}  // namespace

struct array_parser::state {
  ondemand::parser parser;
  std::vector<member> outer;
  std::vector<member> inner;
};

array_parser::array_parser() : _state{std::make_unique<state>()} {}
array_parser::~array_parser() = default;

bool array_parser::for_each_object(std::string_view array, std::string_view opened,
                                   visitor const& visit) {
  auto& outer = _state->outer;
  auto& inner = _state->inner;
  ondemand::document document;
  ondemand::array objects;
  if (_state->parser.iterate(array.data(), array.size(), array.size() + padding).get(document) !=
          simdjson::SUCCESS ||
      document.get_array().get(objects) != simdjson::SUCCESS) {
    return false;
  }
  auto const take_member = [&](std::string_view key, ondemand::value value) {
    if (key == opened && value.raw_json_token().starts_with('{')) {
      return collect_members(value, inner);
    }
    return take_text(value, outer.emplace_back(member{key, {}}).value);
  };
  for (auto element : objects) {
    ondemand::value object;
    outer.clear();
    inner.clear();
    if (element.get(object) != simdjson::SUCCESS || !for_each_member(object, take_member)) {
      return false;
    }
    visit(outer, inner);
  }
  return document.current_location().error() == simdjson::OUT_OF_BOUNDS;
}

std::vector<member> members(std::string_view object) {
  lone_value source{object};
  ondemand::value value;
  std::vector<member> found;
  if (!object.starts_with('{') || !source.get(value) || !collect_members(value, found)) return {};
  for (auto& each : found) each = {source.in_original(each.key), source.in_original(each.value)};
  return found;
}

std::vector<std::string_view> elements(std::string_view array) {
  lone_value source{array};
  ondemand::value value;
  ondemand::array items;
  if (!array.starts_with('[') || !source.get(value) ||
      value.get_array().get(items) != simdjson::SUCCESS) {
    return {};
  }
  std::vector<std::string_view> found;
  for (auto item : items) {
    std::string_view item_text;
    if (item.get(value) != simdjson::SUCCESS || !take_text(value, item_text)) return {};
    found.push_back(source.in_original(item_text));
  }
  return found;
}

std::string text(std::string_view value) {
  if (value.find('\\') == std::string_view::npos) return std::string{unquoted(value)};
  // Mended first, since simdjson refuses half a surrogate pair.
  std::string mended;
  auto unread = value;
  lone_value source{succeeded(repair_value(unread, mended)) ? mended : value};
  ondemand::value parsed;
  std::string_view resolved;
  bool const valid = source.get(parsed) && parsed.get_string().get(resolved) == simdjson::SUCCESS;
  return std::string{valid ? resolved : unquoted(value)};
}

bool is_utf8(std::string_view bytes) { return simdjson::validate_utf8(bytes.data(), bytes.size()); }

}  // namespace memprof::readers::json
