#pragma once

#include <concepts>
#include <cstdint>
#include <optional>
#include <ostream>
#include <ranges>
#include <string>
#include <string_view>

namespace memprof::render {

/// Writes one compact JSON document, and takes care of the commas.
class json_stream {
 public:
  explicit json_stream(std::ostream& out) : _out{out} {}

  void object(auto body) {
    open('{');
    body();
    close('}');
  }

  /// An array with one element, written by `each`, for each item.
  void array(auto const& items, auto each) {
    open('[');
    for (auto const& item : items) each(item);
    close(']');
  }

  /// An array whose elements `each` writes, given their index.
  void indexed(std::size_t count, auto each) {
    array(std::views::iota(std::size_t{0}, count), each);
  }

  /// An array of these values.
  void tuple(auto const&... values) {
    open('[');
    (value(values), ...);
    close(']');
  }

  json_stream& key(std::string_view name);
  void field(std::string_view name, auto const& content) { key(name).value(content); }

  void null() { literal("null"); }
  void value(std::string_view text);
  void value(double number);

  template <std::integral T>
  void value(T number) {
    if constexpr (std::same_as<T, bool>) {
      literal(number ? "true" : "false");
    } else {
      integer(std::conditional_t<std::is_signed_v<T>, std::int64_t, std::uint64_t>{number});
    }
  }

  template <typename T>
  void value(std::optional<T> const& maybe) {
    maybe ? value(*maybe) : null();
  }

  void hexadecimal(std::uint64_t bits);

  /// Exact, where a double would round.
  void thousandths(std::uint64_t count);

 private:
  void separate();
  void literal(std::string_view token);
  void integer(std::int64_t number);
  void integer(std::uint64_t number);
  void open(char bracket);
  void close(char bracket);

  std::ostream& _out;
  std::string _text;
  int _depth = 0;
  bool _needs_comma = false;
};

}  // namespace memprof::render
