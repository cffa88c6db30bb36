#pragma once

#include <algorithm>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "graph/tensor.hpp"

// A graph as its file states it. The reader keeps alive what the views point to.

namespace memprof::graph {

/// One value or a list of them; a single value is a list of one.
struct attribute {
  enum class kind : std::uint8_t { integer, boolean, real, text, type, shape, tensor };

  std::string_view name;
  kind holds = kind::integer;
  bool is_list = false;
  integers numbers{};  ///< Integers, booleans or types; or the elements of a small integer tensor.
  std::vector<float> reals{};
  std::vector<std::string_view> texts{};          ///< Also the names of functions.
  std::vector<std::optional<integers>> shapes{};  ///< Also a tensor's shape.
};

inline attribute const* find_attribute(std::vector<attribute> const& all, std::string_view name) {
  auto const found = std::ranges::find(all, name, &attribute::name);
  return found == all.end() ? nullptr : &*found;
}

/// Some outputs of an operator. At most one of the last four fields says of which type.
struct output_group {
  std::string_view name;
  std::string_view count_attribute;
  std::int64_t type = 0;
  std::string_view type_attribute;
  std::string_view type_list_attribute;
};

struct operator_definition {
  std::vector<output_group> outputs;
  std::vector<attribute> defaults;
};

struct source_node {
  std::string_view name;
  std::string_view op;
  std::string_view device;
  std::vector<std::string_view> inputs;  ///< `^node`, `node`, `node:port` or `node:group:index`.
  std::vector<attribute> attributes;
  operator_definition const* definition = nullptr;  ///< Null if the file does not define `op`.

  /// The node's own attribute, else the operator's default, else null.
  attribute const* find(std::string_view key) const {
    auto const* const own = find_attribute(attributes, key);
    return own || !definition ? own : find_attribute(definition->defaults, key);
  }

  std::int64_t integer(std::string_view key, std::int64_t fallback = 0) const {
    auto const* const found = find(key);
    return found && !found->numbers.empty() ? found->numbers.front() : fallback;
  }

  integers list(std::string_view key) const {
    auto const* const found = find(key);
    return found ? found->numbers : integers{};
  }

  std::string_view text(std::string_view key) const {
    auto const* const found = find(key);
    return found && !found->texts.empty() ? found->texts.front() : std::string_view{};
  }

  std::int64_t size_of(output_group const& group) const {
    if (!group.type_list_attribute.empty()) return std::ssize(list(group.type_list_attribute));
    return group.count_attribute.empty()
               ? 1
               : std::max<std::int64_t>(integer(group.count_attribute), 0);
  }
};

struct function {
  std::vector<source_node> nodes;
  std::vector<std::string_view> arguments;
  std::vector<std::string_view> result_names;
  std::vector<std::string_view> results;  ///< Written like inputs.
  std::vector<std::string_view> effects;  ///< Nodes that run even if no result needs them.
};

struct source {
  function main;
  std::map<std::string_view, function> functions;
  std::map<std::string_view, operator_definition> operators;
};

}  // namespace memprof::graph
