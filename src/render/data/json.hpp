#pragma once

#include "render/data/json_stream.hpp"
#include "render/fields.hpp"

namespace memprof::render {

/// Writes each field that it is handed as a member of the open object.
class json_fields : public field_visitor {
 public:
  explicit json_fields(json_stream& json) : _json{json} {}

  void operator()(std::string_view key, auto const& value, field_hints const& /*hints*/ = {}) {
    _json.key(key);
    put(value);
  }

  template <typename T>
  void put(T const& value) {
    if constexpr (is_text<T>) {
      _json.value(text_of(value));
    } else if constexpr (std::is_arithmetic_v<T>) {
      _json.value(value);
    } else if constexpr (is_a<T, std::optional>) {
      value ? put(*value) : _json.null();
    } else if constexpr (is_a<T, in_hex>) {
      value.bits ? _json.hexadecimal(*value.bits) : _json.null();
    } else if constexpr (is_a<T, keyed>) {
      _json.object([&] {
        for (auto const& item : value.items) (*this)(item.*value.key, item.*value.value);
      });
    } else if constexpr (std::ranges::range<T>) {
      _json.array(value, [&](auto const& item) { put(item); });
    } else {
      _json.object([&] { for_each_field(value, *this); });
    }
  }

 private:
  json_stream& _json;
};

void write_json(std::ostream& out, auto const& record) {
  json_stream json{out};
  json_fields{json}.put(record);
}

}  // namespace memprof::render
