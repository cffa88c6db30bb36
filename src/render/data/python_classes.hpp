#pragma once

#include "render/fields.hpp"
#include "render/located.hpp"

namespace memprof::render {

/// Writes Python dataclasses that have the keys and the types of records' JSON.
class python_classes {
 public:
  /// Declares the class of a record, after all that it needs, and returns its name.
  template <typename Record>
  std::string add() {
    class_fields field{{}, *this};
    for_each_field(blank<Record>, field);
    return declare(field.found);
  }

  void add_choice(std::string_view name, std::span<std::string_view const> values);

  std::string const& source() const { return _source; }

 private:
  struct attribute {
    std::string_view name;
    std::string type;
    bool is_lengthy = false;
    bool may_be_absent = false;
  };

  struct python_class {
    std::string_view name{};
    std::string_view about{};
    std::string_view base{};
    std::vector<attribute> attributes{};
  };

  struct class_fields : field_visitor {
    python_classes& all;
    python_class found{};
    bool rest_may_be_absent = false;

    // NOLINTBEGIN(bugprone-derived-method-shadowing-base-method): descriptions are templates
    void record(std::string_view name, std::string_view about = {}, std::string_view base = {}) {
      if (found.name.empty()) found = {name, about, base, std::move(found.attributes)};
    }
    bool shows(bool /*are_there*/) { return rest_may_be_absent = true; }
    // NOLINTEND(bugprone-derived-method-shadowing-base-method)
    void operator()(std::string_view key, auto const& value, field_hints const& hints = {}) {
      found.attributes.push_back({key, all.type_of(value), hints.is_lengthy, rest_may_be_absent});
    }
  };

  template <typename T>
  std::string type_of(T const& value) {
    if constexpr (is_a<T, named_flag>) {
      return literal(value.names);
    } else if constexpr (is_a<T, keyed>) {
      using item = std::ranges::range_value_t<decltype(value.items)>;
      return "dict[str, " + type_of(blank<item>.*value.value) + "]";
    } else {
      return type_name<T>();
    }
  }

  template <typename T>
  std::string type_name() {
    if constexpr (std::is_enum_v<T>) {
      return literal(names_of(T{}));
    } else if constexpr (is_a<T, text_or_null> || is_a<T, in_hex>) {
      return "str | None";
    } else if constexpr (is_text<T>) {
      return "str";
    } else if constexpr (std::is_integral_v<T>) {
      return std::same_as<T, bool> ? "bool" : "int";
    } else if constexpr (std::is_floating_point_v<T>) {
      return "float";
    } else if constexpr (is_a<T, std::optional>) {
      return type_name<typename T::value_type>() + " | None";
    } else if constexpr (std::ranges::range<T>) {
      return "list[" + type_name<std::ranges::range_value_t<T>>() + "]";
    } else {
      return add<T>();
    }
  }

  static std::string literal(std::span<std::string_view const> values);
  std::string declare(python_class const& added);

  std::map<std::string_view, python_class> _classes;
  std::string _source;
};

}  // namespace memprof::render
