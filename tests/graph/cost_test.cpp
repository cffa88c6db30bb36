#include <nlohmann/json.hpp>

#include "tests/support/graphs.hpp"

namespace memprof::test {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

/// relu(x · w), with x of 32 × 64 and w of 64 × 256 floats.
std::string layer() {
  return fed("x", {32, 64}) + fed("w", {64, 256}) +
         node("product", "MatMul", {"x", "w"}, attr("transpose_a", "b: false")) +
         node("y", "Relu", {"product"});
}

constexpr std::int64_t product_operations = std::int64_t{2} * 32 * 64 * 256;          // 1,048,576
constexpr std::int64_t product_memory_ns = 4 * (32 * 64 + 64 * 256 + 32 * 256) / 32;  // 3,328
constexpr std::int64_t relu_operations = std::int64_t{32} * 256;
constexpr std::int64_t relu_memory_ns = 2 * 4 * 32 * 256 / 32;

class graph_costs : public graph_fixture {
 protected:
  job measured(std::string_view devices) const {
    return given(layer(), {.run_metadata =
                               folder.write("run", fmt::format("step_stats {{ {} }}", devices))});
  }
};

TEST_F(graph_costs, a_layer_has_its_worked_figures) {
  auto const graph = costs(given(layer()));
  EXPECT_EQ(graph.total.count, 4);
  EXPECT_EQ(graph.total.upper_ns(), 1'062'146);
  EXPECT_EQ(graph.total.lower_ns, product_operations + relu_operations + 2);
  ASSERT_EQ(graph.operators.size(), 3U);
  auto const& product = graph.operators[0];
  EXPECT_EQ(product.op, "MatMul");
  EXPECT_EQ(product.time.compute_ns, product_operations);
  EXPECT_EQ(product.time.memory_ns, product_memory_ns);
  EXPECT_DOUBLE_EQ(product.share, 1'051'904.0 / 1'062'146);
  EXPECT_EQ(graph.operators[1].time.upper_ns(), relu_operations + relu_memory_ns);
  EXPECT_DOUBLE_EQ(graph.operators[1].cumulative_share, 1'062'144.0 / 1'062'146);
  EXPECT_EQ(graph.operators[2].time.count, 2);
}

TEST_F(graph_costs, on_a_fast_gpu_memory_sets_the_lower_bound) {
  auto const input = given(layer(), {.simulated = parse_machine("gpu-ops=16384,gpu-bytes=1024")});
  auto const time = node_named(input, "product").time;
  EXPECT_EQ(time.compute_ns, 64);
  EXPECT_EQ(time.memory_ns, 104);
  EXPECT_EQ(time.lower_ns, 104);
}

TEST_F(graph_costs, nothing_is_measured_without_a_run) {
  auto const answer = cost(given(layer()));
  auto const graph = nlohmann::json::parse(written(answer, output_format::json))["pools"][0];
  EXPECT_TRUE(graph.at("measured_ns").is_null());
  EXPECT_TRUE(graph.at("upper_efficiency").is_null());
  EXPECT_TRUE(graph["operators"][0].at("overall_efficiency").is_null());
  EXPECT_FALSE(graph.contains("nodes"));
  EXPECT_THAT(written(answer, output_format::text), Not(HasSubstr("measured")));
}

TEST_F(graph_costs, a_run_orders_the_rows_and_gives_efficiencies) {
  auto const graph = costs(measured(R"(dev_stats { device: "/cpu:0"
      node_stats { node_name: "product" all_start_micros: 1000 op_end_rel_micros: 2000 }
      node_stats { node_name: "y" all_start_micros: 4000 op_end_rel_micros: 1000 }
      node_stats { node_name: "y" all_start_micros: 6000 op_end_rel_nanos: 2000000 } })"));
  EXPECT_EQ(graph.total.measured_ns, 5'000'000);
  EXPECT_EQ(graph.elapsed_ns, 7'000'000);
  ASSERT_EQ(graph.operators.size(), 2U);
  EXPECT_EQ(graph.operators[0].op, "Relu");
  EXPECT_EQ(graph.operators[0].time.compute_ns, 2 * relu_operations);
  EXPECT_DOUBLE_EQ(graph.operators[0].share, 0.6);
  EXPECT_EQ(graph.operators[1].efficiency.compute, 1'048'576 / 2e6);
  EXPECT_EQ(graph.operators[1].efficiency.memory, 3328 / 2e6);
  EXPECT_EQ(graph.upper_efficiency, (1'051'904 + 2 * 10'240) / 7e6);
}

TEST_F(graph_costs, on_a_gpu_the_kernels_are_timed_and_not_their_launch) {
  auto const input = measured(R"(
      dev_stats { device: "/job:localhost/replica:0/task:0/device:GPU:0"
        node_stats { node_name: "y" all_start_micros: 10 op_end_rel_micros: 5 } }
      dev_stats { device: "/device:GPU:0/stream:7"
        node_stats { node_name: "y:Relu" all_start_micros: 20 op_end_rel_micros: 90 } }
      dev_stats { device: "/device:GPU:0/stream:all"
        node_stats { node_name: "y:Relu" all_start_micros: 20 op_end_rel_micros: 90 } })");
  EXPECT_EQ(costs(input).total.measured_ns, 90'000);
}

TEST_F(graph_costs, each_node_takes_as_long_as_in_tensorflows_simulator) {
  for (std::string const name : {"conv_train", "two_devices", "layers"}) {
    auto const run = data_path("tensorflow/" + name + ".simulated.runmeta.pb.gz");
    auto const nodes = costs(recorded(name + ".meta.gz", {.run_metadata = run})).nodes;
    EXPECT_GT(nodes.size(), 50U);
    // Its trace cuts each start and end to a whole microsecond.
    for (auto const& each : nodes) {
      EXPECT_LT(std::abs(each.time.upper_ns() - each.time.measured_ns.value()), 1000)
          << name << ' ' << each.name << ' ' << each.time.upper_ns();
    }
  }
}

TEST_F(graph_costs, verbose_output_shows_shapes_and_attributes) {
  auto const answer = cost(given(layer()), {.verbose = true});
  for (auto const format : {output_format::text, output_format::csv}) {
    auto const text = written(answer, format);
    EXPECT_THAT(text, HasSubstr("x:0 float[32,64], w:0 float[64,256]"));
    EXPECT_THAT(text, HasSubstr("y:0 float[32,256]"));
    EXPECT_THAT(text, HasSubstr("transpose_a=false"));
  }
  auto const nodes =
      nlohmann::json::parse(written(answer, output_format::json))["pools"][0]["nodes"];
  EXPECT_EQ(nodes.at(2)["attributes"]["transpose_a"], "false");
}

TEST_F(graph_costs, only_a_graph_has_costs) {
  EXPECT_THAT(cost(recorded("tanh_chain.runmeta.pb")).traces.at(0).error,
              HasSubstr("not a TensorFlow graph"));
}

}  // namespace
}  // namespace memprof::test
