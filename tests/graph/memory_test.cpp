#include "tests/support/graphs.hpp"

namespace memprof::test {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

std::string function(std::string_view name, std::string_view body, std::string_view result) {
  return fmt::format(R"(function {{
      signature {{ name: "{}" input_arg {{ name: "in" }} output_arg {{ name: "out" }} }}
      {} ret {{ key: "out" value: "{}" }} }} )",
                     name, body, result);
}

std::string library(std::string const& functions) { return "library { " + functions + "}\n"; }

std::string callee(std::string_view key, std::string_view name) {
  return attr(key, fmt::format(R"(func {{ name: "{}" }})", name));
}

std::string inner(std::string_view name, std::string_view op, std::string const& input) {
  return node(name, op, {input}, "", "node_def");
}

class graph_memory : public graph_fixture {
 protected:
  static std::string report(job const& input, bool brief = false) {
    auto const exported = export_trace(input, {.to = export_format::grappler, .brief = brief});
    return exported.trace.error + exported.document;
  }

  static std::string file(std::string const& name) {
    return contents_of(data_path("tensorflow/" + name));
  }

  /// Renames the attribute, which leaves the file well formed.
  static std::string without_shapes(std::string bytes) {
    for (std::size_t at = 0; (at = bytes.find("_output_shapes", at)) != std::string::npos;) {
      bytes[at + 1] = 'x';
    }
    return bytes;
  }

  std::string shape_of_y(std::string const& nodes) const {
    return node_named(given(nodes), "y").outputs.at(0).shape;
  }
};

TEST_F(graph_memory, simulated_and_recorded_runs_give_grapplers_report) {
  for (std::string const name : {"conv_train", "two_devices", "while_loop"}) {
    auto const expected = file(name + ".memory.txt");
    auto const run = data_path("tensorflow/" + name + ".simulated.runmeta.pb.gz");
    EXPECT_EQ(report(recorded(name + ".meta.gz")), expected);
    EXPECT_EQ(report(recorded(name + ".meta.gz", {.run_metadata = run})), expected);
  }
}

TEST_F(graph_memory, a_text_graph_equals_the_binary_one) {
  EXPECT_EQ(report(recorded("scalars.meta.pbtxt.gz")), report(recorded("scalars.meta")));
  EXPECT_EQ(report(recorded("scalars.meta"), true),
            "Peak usage for device /job:localhost/replica:0/task:0/device:CPU:0: 16 bytes\n");
}

TEST_F(graph_memory, the_machine_changes_the_schedule_as_it_does_in_grappler) {
  EXPECT_EQ(report(recorded("while_loop.meta.gz", {.simulated = parse_machine("cpu-ops=4.89")})),
            file("while_loop.memory_local.txt"));
}

TEST_F(graph_memory, nodes_go_to_the_devices_that_the_machine_has) {
  auto const pools = [&](std::string_view described) {
    auto const graph = fed("x", {8}, R"(device: "/cpu:1")") + node("a", "Neg", {"x"}) +
                       node("y", "Neg", {"a"}, R"(device: "/device:GPU:3")");
    return costs(given(graph, {.simulated = parse_machine(described)})).name;
  };
  EXPECT_EQ(pools("cpu-ops=1"), "CPU:0, CPU:1, GPU:3");
  EXPECT_EQ(pools("gpu-ops=100"), "CPU:1, GPU:0, GPU:3");
  EXPECT_EQ(pools("cpus=1,gpus=1"), "CPU:0, GPU:0");
  EXPECT_EQ(pools("cpus=1,gpus=0"), "CPU:0");
  for (auto const* const wrong : {"", "fast", "cpus=0", "cpu-ops=0", "gpu-bytes=nan", "cpus=1,"}) {
    EXPECT_THROW(parse_machine(wrong), usage_error) << wrong;
  }
}

TEST_F(graph_memory, inferred_shapes_equal_those_that_tensorflow_stated) {
  for (auto const* const name :
       {"conv_train.meta.gz", "attention_train.meta.gz", "layers.meta.gz", "while_loop.meta.gz",
        "mlp_unknown_batch.meta.gz", "keras.saved_model.pb.gz"}) {
    auto const stated = costs(recorded(name, {.batch_size = 32})).nodes;
    auto const inferred = costs(given(without_shapes(file(name)), {.batch_size = 32})).nodes;
    ASSERT_EQ(stated.size(), inferred.size());
    for (std::size_t i = 0; i < stated.size(); ++i) {
      for (std::size_t port = 0; port < stated[i].outputs.size(); ++port) {
        EXPECT_EQ(inferred[i].outputs.at(port).shape, stated[i].outputs[port].shape)
            << name << ' ' << stated[i].name;
      }
    }
  }
}

TEST_F(graph_memory, slices_and_reshapes_follow_their_constants) {
  auto const x = fed("x", {10, 20, 30});
  EXPECT_EQ(shape_of_y(x + ints("s", {-1, 60}) + node("y", "Reshape", {"x", "s"})), "[100,60]");
  // x[..., ::-7]
  EXPECT_EQ(shape_of_y(x + ints("z", {0, 0}) + ints("s", {1, -7}) +
                       node("y", "StridedSlice", {"x", "z", "z", "s"},
                            attr("ellipsis_mask", "i: 1") + attr("begin_mask", "i: 2") +
                                attr("end_mask", "i: 2"))),
            "[10,20,5]");
  // x[3, None, 2:-3]
  EXPECT_EQ(shape_of_y(x + ints("b", {3, 0, 2}) + ints("e", {4, 0, -3}) + ints("s", {1, 1, 1}) +
                       node("y", "StridedSlice", {"x", "b", "e", "s"},
                            attr("shrink_axis_mask", "i: 1") + attr("new_axis_mask", "i: 2"))),
            "[1,15,30]");
  EXPECT_EQ(
      shape_of_y(x + ints("s", {-1, 4}) + ints("a", {1}) + node("y", "SplitV", {"x", "s", "a"})),
      "[10,16,30]");
}

TEST_F(graph_memory, a_saved_model_folder_has_its_calls_opened) {
  folder.write("model/saved_model.pb", file("two_layers.saved_model.pb.gz"));
  folder.write("model/variables/variables.index", std::string(100, '\0'));
  auto input = job_of(folder.path("model"));
  EXPECT_THAT(summary(input).remark, HasSubstr("lower bound"));
  EXPECT_THAT(summary(input).remark, HasSubstr("--batch-size"));

  // As the first product ends and the ReLU starts: the input, both weights and both results.
  input.graph.batch_size = 1000;
  auto const trace = summary(input);
  EXPECT_EQ(trace.pools.at(0).peak_bytes, 4 * (1000 * 64 + 64 * 256 + 2 * 1000 * 256 + 256 * 10));
  EXPECT_THAT(trace.remark, Not(HasSubstr("lower bound")));
  EXPECT_EQ(problems_of(trace), problems{});
}

TEST_F(graph_memory, a_loop_counts_once_and_a_branch_as_its_larger_side) {
  auto const functions =
      library(function("short", "", "in") + function("long", inner("t", "Tanh", "in"), "t:y:0"));
  auto const input = given(
      fed("x", {8}) + node("w", "While", {"x"}, callee("body", "long")) +
      node("i", "If", {"x", "w"}, callee("then_branch", "short") + callee("else_branch", "long")) +
      node("y", "Neg", {"i"}) + functions);
  EXPECT_EQ(node_named(input, "i/t").inputs.at(0).name, "w/t:0");
  EXPECT_EQ(node_named(input, "y").inputs.at(0).name, "i/t:0");
  EXPECT_EQ(problems_of(summary(input)), (problems{{"control_flow_once", 2}}));
}

TEST_F(graph_memory, recursion_is_counted_and_endless_expansion_refused) {
  auto const call = fed("x", {8}) + node("y", "f0", {"x"});
  auto const again =
      summary(given(call + library(function("f0", inner("r", "f0", "in"), "r:out:0"))));
  EXPECT_EQ(problems_of(again).at("unopened_function"), 1);

  std::string doubling;
  std::string const long_name(4000, 'a');
  for (int level = 0; level < 60; ++level) {
    auto const next = fmt::format("f{}", level + 1);
    doubling += function(fmt::format("f{}", level),
                         inner(long_name, next, "in") + inner("b", next, "in"), "b:out:0");
  }
  EXPECT_THAT(summary(given(call + library(doubling))).error, HasSubstr("over the limit"));
}

TEST_F(graph_memory, unknown_operators_are_named_and_make_a_lower_bound) {
  auto const trace =
      summary(given(fed("x", {100}) + node("m", "Mystery", {"x"}) + node("y", "Neg", {"m"})));
  EXPECT_THAT(trace.remark, HasSubstr("A lower bound: shapes stay unknown from Mystery (m)."));
  EXPECT_EQ(problems_of(trace), (problems{{"unknown_operator", 1}, {"unknown_shape", 2}}));
}

TEST_F(graph_memory, broken_graphs_get_a_clear_error) {
  auto const error = [&](std::string const& nodes) { return summary(given(nodes)).error; };
  EXPECT_THAT(error(node("y", "Neg", {"a"}) + node("a", "Neg", {"b"}) + node("b", "Neg", {"a"})),
              HasSubstr("a cycle through 'a'"));
  EXPECT_THAT(
      error(node("y", "f", {"y"}) + node("z", "Neg", {"y"}) + library(function("f", "", "in"))),
      HasSubstr("a cycle through 'y'"));
  EXPECT_THAT(error(node("y", "Neg", {"x:1"})),
              HasSubstr("'y' has an input 'x:1' that is missing"));
  EXPECT_THAT(error(fed("x", {1}) + fed("x", {2})), HasSubstr("two nodes are named 'x'"));
  EXPECT_THAT(error(fed("x", {INT64_MAX, INT64_MAX})), HasSubstr("2 EiB"));
  EXPECT_THAT(error("meta_info_def { }"), HasSubstr("no nodes"));
  EXPECT_THAT(summary(recorded("scalars.meta", {.fetches = {"e"}})).error,
              HasSubstr("no node 'e'"));
  auto const other_run = data_path("tensorflow/tanh_chain.runmeta.pb");
  EXPECT_THAT(summary(recorded("scalars.meta", {.run_metadata = other_run})).error,
              HasSubstr("names no node of this graph"));
}

TEST_F(graph_memory, only_what_a_fetch_needs_is_run) {
  auto const graph = fed("x", {4}) + node("y", "Neg", {"x"}) + node("z", "Neg", {"gone"});
  EXPECT_EQ(summary(given(graph, {.fetches = {"y:0"}})).pools.at(0).peak_bytes, 32);
}

TEST_F(graph_memory, a_long_chain_holds_three_tensors_where_two_nodes_meet) {
  auto graph = fed("n0", {1000});
  for (int i = 1; i < 10'000; ++i) {
    graph += node(fmt::format("n{}", i), "Tanh", {fmt::format("n{}", i - 1)});
  }
  auto const pool = summary(given(graph)).pools.at(0);
  EXPECT_EQ(pool.allocs, 10'000);
  EXPECT_EQ(pool.peak_bytes, 3 * 4000);
}

}  // namespace
}  // namespace memprof::test
