#pragma once

#include <array>
#include <concepts>

#include "memprof/options.hpp"

// A record is described once, by a function that argument-dependent lookup finds:
//
//   void for_each_field(is<sample> auto& point, auto& field) {
//     field("time_ns", point.time_ns);
//     field("bytes", point.bytes);
//   }
//
// Its JSON, its CSV and Arrow columns and its Python class follow from that. So does the reading of
// a saved result, which fills each field that it is handed as a mutable reference.

namespace memprof::render {

template <typename T, typename Record>
concept is = std::same_as<std::remove_const_t<T>, Record>;

/// The part of a record that its base class has, as constant as the record.
template <typename Base, typename Record>
auto& part_of(Record& record) {
  return static_cast<std::conditional_t<std::is_const_v<Record>, Base const, Base>&>(record);
}

struct field_hints {
  /// What a saved result may hold there. By default: any size, or any difference if it is optional.
  std::optional<number_range> valid{};
  bool is_lengthy = false;     ///< Python's `repr` leaves it out.
  bool may_be_absent = false;  ///< From the saved results of earlier releases.
};

inline constexpr field_hints any_number{{{INT64_MIN, INT64_MAX}}};

inline constexpr field_hints added_later{.may_be_absent = true};

/// What a description can ask of `field`, besides calling it.
struct field_visitor {
  /// Names the record's Python class. The first call counts.
  static void record(std::string_view /*name*/, std::string_view /*about*/ = {},
                     std::string_view /*base*/ = {}) {}

  /// Guards the last fields of a record, if its JSON may lack them.
  static bool shows(bool are_there) { return are_there; }
};

/// Whether `field` is for CSV or Arrow, whose rows hold no list and no nested record.
template <typename Field>
concept is_table = std::remove_reference_t<Field>::fills_cells;

template <typename Text>
struct text_or_null {
  Text text;
};

/// Text that is null if it is empty.
template <typename Text>
text_or_null<Text> if_known(Text&& text) {
  return {std::forward<Text>(text)};
}

template <typename Flag>
struct named_flag {
  Flag value;
  std::array<std::string_view, 2> names;
};

/// A `bool`, by one of two names.
template <typename Flag>
named_flag<Flag> either(Flag&& value, std::string_view if_false, std::string_view if_true) {
  return {std::forward<Flag>(value), {if_false, if_true}};
}

/// Hexadecimal text in JSON and CSV, because many of their readers round large numbers.
template <typename Number>
struct in_hex {
  Number& bits;
};
template <typename Number>
in_hex(Number&) -> in_hex<Number>;

/// A list as one JSON object, with a key and a value from each item.
template <typename Items, typename Key, typename Value>
struct keyed {
  Items const& items;
  Key key;
  Value value;
};
template <typename Items, typename Key, typename Value>
keyed(Items const&, Key, Value) -> keyed<Items, Key, Value>;

template <typename T, template <typename...> class Template>
inline constexpr bool is_a = false;
template <template <typename...> class Template, typename... Arguments>
inline constexpr bool is_a<Template<Arguments...>, Template> = true;

/// For `names_of(Enum)`, which lists an enumeration's names in order. An empty one stands for null.
constexpr auto name_list(auto... names) { return std::array{std::string_view{names}...}; }

template <typename Enum>
  requires std::is_enum_v<Enum>
std::string_view name_of(Enum value) {
  return names_of(value).at(static_cast<std::size_t>(value));
}

/// The same for words that only one place uses.
std::string_view name_among(auto value, auto... names) {
  return name_list(names...).at(static_cast<std::size_t>(value));
}

template <typename T>
concept is_text = std::convertible_to<T, std::string_view> || std::is_enum_v<T> ||
                  is_a<T, text_or_null> || is_a<T, named_flag>;

template <is_text T>
std::optional<std::string_view> text_of(T const& value) {
  auto const unless_empty = [](std::string_view text) {
    return text.empty() ? std::nullopt : std::optional{text};
  };
  if constexpr (std::is_enum_v<T>) {
    return unless_empty(name_of(value));
  } else if constexpr (is_a<T, text_or_null>) {
    return unless_empty(value.text);
  } else if constexpr (is_a<T, named_flag>) {
    return value.names[value.value ? 1 : 0];
  } else {
    return value;
  }
}

}  // namespace memprof::render
