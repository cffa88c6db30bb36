#pragma once

#include <simdjson.h>

#include <charconv>

#include "questions/common.hpp"

namespace memprof::questions {

[[noreturn]] inline void refuse_key(std::string_view key) {
  throw damaged_input{
      fmt::format("damaged: `{}` is missing or impossible in this saved result", key)};
}

/// Fills the fields of a record's description from a JSON object.
/// Each call throws `damaged_input` with the key that it could not make sense of.
class field_reader : public field_visitor {
 public:
  using element = simdjson::dom::element;

  /// `texts` keeps what is read into a `string_view`.
  field_reader(element object, std::string_view key, model::string_table* texts = nullptr)
      : _texts{texts} {
    if (object.get(_members) != simdjson::SUCCESS) refuse_key(key);
  }

  bool has(std::string_view key) const { return _members[key].error() == simdjson::SUCCESS; }

  template <typename T = element>
  T get(std::string_view key) const {
    T value{};
    if (_members[key].get(value) != simdjson::SUCCESS) refuse_key(key);
    return value;
  }

  /// Passes over what is constant or computed.
  template <typename T>
  void operator()(std::string_view key, T&& target, field_hints const& hints = {}) {
    using value = std::remove_reference_t<T>;
    constexpr bool wraps_a_member = is_a<value, in_hex> || is_a<value, named_flag> ||
                                    std::same_as<value, text_or_null<std::string&>> ||
                                    std::same_as<value, text_or_null<std::string_view&>>;
    if constexpr (wraps_a_member || (std::is_lvalue_reference_v<T> && !std::is_const_v<value>)) {
      if (hints.may_be_absent && !has(key)) return;
      if (!read(get(key), target, key, hints.valid)) refuse_key(key);
    }
  }

 private:
  /// Small enough to be added and subtracted.
  static constexpr std::int64_t largest = 2 * model::magnitude_limit - 1;

  template <typename T>
  bool read(element from, T& target, std::string_view key, std::optional<number_range> valid) {
    if constexpr (is_text<T> || is_a<T, in_hex>) {
      std::string_view text;
      return (from.is_null() || from.get(text) == simdjson::SUCCESS) && read_text(text, target);
    } else if constexpr (std::same_as<T, std::int64_t>) {
      auto const [least, most] = valid.value_or(number_range{0, largest});
      return from.get(target) == simdjson::SUCCESS && least <= target && target <= most;
    } else if constexpr (std::is_arithmetic_v<T>) {
      return from.get(target) == simdjson::SUCCESS;
    } else if constexpr (is_a<T, std::optional>) {
      target.reset();
      return from.is_null() ||
             read(from, target.emplace(), key, valid.value_or(number_range{-largest, largest}));
    } else if constexpr (std::ranges::range<T>) {
      simdjson::dom::array items;
      if (from.get(items) != simdjson::SUCCESS) return false;
      target.reserve(items.size());
      return std::all_of(items.begin(), items.end(), [&](element item) {
        return read(item, target.emplace_back(), key, valid);
      });
    } else {
      field_reader inner{from, key, _texts};
      for_each_field(target, inner);
      return true;
    }
  }

  template <typename T>
  bool read_text(std::string_view text, T& target) {
    auto const choose = [text]<typename Value>(Value& value, auto const& names) {
      auto const found = std::ranges::find(names, text);
      if (found != names.end()) value = static_cast<Value>(found - names.begin());
      return found != names.end();
    };
    if constexpr (std::is_enum_v<T>) {
      return choose(target, names_of(target));
    } else if constexpr (is_a<T, named_flag>) {
      return choose(target.value, target.names);
    } else if constexpr (is_a<T, text_or_null>) {
      return read_text(text, target.text);
    } else if constexpr (is_a<T, in_hex>) {
      return text.empty() ||
             (text.starts_with("0x") &&
              std::from_chars(text.begin() + 2, text.end(), target.bits.emplace(), 16).ec ==
                  std::errc{});
    } else {
      target = std::same_as<T, std::string_view> ? (*_texts)[_texts->intern(text)] : text;
      return true;
    }
  }

  simdjson::dom::object _members;
  model::string_table* _texts;
};

}  // namespace memprof::questions
