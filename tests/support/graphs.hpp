#pragma once

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "memprof/cost.hpp"
#include "tests/support/files.hpp"
#include "tests/support/queries.hpp"

// Pieces of TensorFlow's text protos, and a fixture that asks about them.

namespace memprof::test {

using dimensions = std::vector<std::int64_t>;

inline std::string attr(std::string_view key, std::string_view value) {
  return fmt::format(R"(attr {{ key: "{}" value {{ {} }} }} )", key, value);
}

inline std::string dims(dimensions const& sizes) {
  std::string text;
  for (auto const size : sizes) text += fmt::format("dim {{ size: {} }} ", size);
  return text;
}

/// `field` is `node_def` inside a function.
inline std::string node(std::string_view name, std::string_view op,
                        std::vector<std::string> const& inputs = {}, std::string_view more = "",
                        std::string_view field = "node") {
  auto text = fmt::format(R"({} {{ name: "{}" op: "{}" )", field, name, op);
  for (auto const& input : inputs) text += fmt::format(R"(input: "{}" )", input);
  return fmt::format("{}{} }}\n", text, more);
}

/// A placeholder of floats.
inline std::string fed(std::string_view name, dimensions const& shape, std::string_view more = "") {
  return node(name, "Placeholder", {},
              attr("dtype", "type: DT_FLOAT") + attr("shape", "shape { " + dims(shape) + "}") +
                  std::string{more});
}

/// A constant vector.
inline std::string ints(std::string_view name, dimensions const& values) {
  auto tensor = "dtype: DT_INT32 tensor_shape { " + dims({std::ssize(values)}) + "}";
  for (auto const value : values) tensor += fmt::format(" int_val: {}", value);
  return node(name, "Const", {},
              attr("dtype", "type: DT_INT32") + attr("value", "tensor { " + tensor + " }"));
}

class graph_fixture : public ::testing::Test {
 protected:
  static job recorded(std::string const& name, graph_options options = {}) {
    auto made = job_of(data_path("tensorflow/" + name));
    made.graph = std::move(options);
    return made;
  }

  job given(std::string_view contents, graph_options options = {}) const {
    auto made = job_of(folder.write("input", contents));
    made.graph = std::move(options);
    return made;
  }

  static trace_result<pool_summary> summary(job const& input) {
    return analyze(input).traces.at(0);
  }

  static graph_cost costs(job const& input) {
    auto const trace = cost(input, {.verbose = true}).traces.at(0);
    EXPECT_EQ(trace.error, "");
    return trace.pools.at(0);
  }

  static node_cost node_named(job const& input, std::string_view name) {
    auto const nodes = costs(input).nodes;
    return nodes.at(
        static_cast<std::size_t>(std::ranges::find(nodes, name, &node_cost::name) - nodes.begin()));
  }

  scratch_folder folder;
};

}  // namespace memprof::test
