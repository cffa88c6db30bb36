#include <fmt/format.h>
#include <gmock/gmock.h>

#include "tests/support/files.hpp"
#include "tests/support/queries.hpp"

// The truth of the recordings in tests/data/training was taken from the tensors themselves.

namespace memprof::test {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;
using testing::Pair;

constexpr std::int64_t weights = 73'484'288;

job trained(std::string const& name) {
  return job_of(data_path("training/" + name + ".pickle.gz"));
}
job on_stand_in(std::string const& name) {
  return job_of(data_path("stand_in/" + name + ".pickle.gz"));
}

pool_summary summary_of(job const& input) { return analyze(input).traces.at(0).pools.at(0); }

std::map<std::string, std::int64_t> held(job const& input, breakdown const& by,
                                         live_options::moment at = live_options::moment::peak) {
  std::map<std::string, std::int64_t> found;
  auto const answer = live(input, {.at = at, .rows = by});
  for (auto const& row : answer.traces.at(0).pools.at(0).sites) found[row.site] += row.bytes;
  return found;
}

std::string as_text(auto const& answer) {
  std::ostringstream out;
  write(out, answer, output_format::text);
  return out.str();
}

TEST(purpose, state_is_right_to_the_byte) {
  for (auto const& [name, shards] :
       {std::pair{"batch_4", 1}, {"late_start", 1}, {"ddp", 1}, {"fsdp2", 8}}) {
    auto found = held(trained(name), {"category"}, live_options::moment::end);
    EXPECT_EQ(found["parameters"], weights / shards) << name;
    EXPECT_EQ(found["gradients"], weights / shards) << name;
    EXPECT_EQ(found["optimizer"], 2 * weights / shards) << name;
    EXPECT_EQ(found["unknown"], 0) << name;
  }
  EXPECT_EQ(held(trained("ddp"), {"category"})["communication"], weights);
}

TEST(purpose, each_phase_has_a_peak_and_the_highest_is_the_pools) {
  for (auto const& [name, expected] :
       {std::pair{"batch_2", phase::optimizer}, {"batch_4", phase::backward}}) {
    auto const pool = summary_of(trained(name));
    EXPECT_EQ(pool.purpose->during, expected);
    auto const highest = std::ranges::max(pool.phases, {}, &phase_peak::peak_bytes);
    EXPECT_EQ(highest.during, expected);
    EXPECT_EQ(highest.peak_bytes, pool.peak_bytes);
    EXPECT_EQ(pool.phases.front().during, phase::set_up);
    EXPECT_EQ(pool.phases.front().peak_bytes >> 20, weights >> 20);
  }
}

TEST(purpose, the_rows_of_every_grouping_and_filter_sum_to_the_peak) {
  for (auto const* by : {"site", "stack", "shape", "step", "category", "layer", "phase", "size"}) {
    auto const input = trained("late_start");
    auto const pool = analyze(input, {{by, 0, category::optimizer}}).traces.at(0).pools.at(0);
    std::int64_t total = 0;
    for (auto const& row : pool.at_peak) total += row.bytes;
    EXPECT_EQ(total, pool.peak_bytes) << by;
    EXPECT_EQ(
        live(input, {.rows = {by, 0, category::optimizer}}).traces.at(0).pools.at(0).live_bytes,
        2 * weights)
        << by;
  }
}

TEST(purpose, flows_by_category_leave_what_is_live_at_the_end) {
  auto at_end = held(trained("ddp"), {"category"}, live_options::moment::end);
  for (bool const by_freer : {false, true}) {
    auto const answer = sites(trained("ddp"), {.rows = {"category"}, .by_freer = by_freer});
    for (auto const& row : answer.traces.at(0).pools.at(0).sites)
      EXPECT_EQ(row.net_bytes(), at_end[row.site]) << row.site;
  }
  auto const reserved = sites(trained("ddp"), {.rows = {"phase"}, .reserved = true});
  EXPECT_THAT(reserved.traces.at(0).pools.at(0).sites,
              Contains(testing::Field(&flow_row::site, "backward")));
}

TEST(purpose, older_blocks_are_listed_grouped_and_said_to_be_guessed) {
  auto const pool = summary_of(trained("late_start"));
  EXPECT_THAT(pool.purpose->notes, ElementsAre(purpose_note::older_by_size));
  EXPECT_EQ(pool.purpose->older.at(0).block_bytes, 16 << 20);
  auto const listed =
      live(trained("late_start"), {.rows = {.only = category::parameters}, .list_blocks = true});
  std::int64_t bytes = 0;
  for (auto const& each : listed.traces.at(0).pools.at(0).listed->blocks) bytes += each.bytes;
  EXPECT_EQ(bytes, weights);
}

TEST(purpose, a_snapshot_counts_its_layers_and_text_folds_them) {
  EXPECT_THAT(held(trained("batch_4"), {"layer"}),
              Contains(Pair("record.py:104/record.py:56[2]/record.py:42 linear", 6 << 20)));
  EXPECT_THAT(held(trained("batch_4"), {.by = "layer", .folds_layers = true}),
              Contains(Pair("record.py:104/record.py:56[*]/record.py:42 linear (x3)", 18 << 20)));
}

TEST(purpose, a_pass_tells_by_what_it_keeps_whether_it_trains) {
  EXPECT_EQ(summary_of(on_stand_in("one_forward_pass")).purpose->during, phase::forward);
  auto const generation = summary_of(on_stand_in("one_generation"));
  EXPECT_EQ(generation.purpose->during, phase::evaluation);
  // Keys and values of 3 layers, for 8 sequences of 256 + 39 tokens.
  EXPECT_EQ(
      held(on_stand_in("one_generation"), {"category"}, live_options::moment::end)["kv cache"],
      2 * 3 * 8 * 295 * 512 * 4);
}

TEST(purpose, without_a_model_all_is_unknown) {
  auto const pool = summary_of(on_stand_in("fragmented"));
  EXPECT_EQ(pool.purpose->bytes_of(category::unknown), pool.peak_bytes);
  EXPECT_THAT(pool.purpose->notes, ElementsAre(purpose_note::no_evidence));
  EXPECT_THAT(as_text(analyze(on_stand_in("fragmented"))), Not(HasSubstr("what for")));
}

TEST(purpose, the_recorders_names_are_used_and_packed) {
  scratch_folder const folder;
  auto const packed =
      pack_traces(on_stand_in("recorded_by_run"), folder.path("run.mempack")).at(0).path;
  for (auto const& input : {on_stand_in("recorded_by_run"), job_of(packed)}) {
    EXPECT_TRUE(summary_of(input).purpose->is_named);
    EXPECT_THAT(held(input, {"layer", 0, category::parameters}),
                Contains(Pair("Sequential.2", 1025 * 1024 * 4)));
  }
}

TEST(purpose, other_questions_name_the_category) {
  auto const failure = oom(trained("oom")).traces.at(0).pools.at(0).failures.at(0);
  EXPECT_EQ(failure.purpose->during, phase::forward);
  EXPECT_EQ(failure.purpose->categories.at(0).what, category::activations);
  auto const change = diff(trained("batch_2"), trained("batch_4"));
  EXPECT_THAT(conclude(change).findings.at(0).text, HasSubstr("activations"));
  EXPECT_EQ(change.pools.at(0).new_phase, phase::backward);
  EXPECT_EQ(growth(on_stand_in("loss_with_its_graph")).traces.at(0).pools.at(0).sites.at(0).purpose,
            category::activations);
}

TEST(purpose, a_saved_result_can_be_compared_by_category) {
  scratch_folder const folder;
  std::ostringstream saved;
  write(saved, analyze(trained("batch_4")), output_format::json);
  auto const change =
      diff(job_of(folder.write("old.json", saved.str())), trained("ddp"), {{"category"}});
  EXPECT_THAT(change.pools.at(0).sites,
              Contains(testing::AllOf(testing::Field(&site_change::site, "communication"),
                                      testing::Field(&site_change::new_bytes, weights))));
}

TEST(purpose, a_jax_module_sums_its_arguments_and_finds_what_to_donate) {
  auto input = job_of(data_path("training/plain.xplane.pb.gz"));
  input.modules = {"jit_train_step"};
  auto found = held(input, {"category"});
  EXPECT_EQ(found["parameters"], 664'064);
  EXPECT_EQ(found["optimizer"], 1'328'132);
  EXPECT_EQ(held(input, {})["state.params in the arguments"], 664'064);
  auto const roots = modules(input).traces.at(0).pools.at(0).arguments;
  EXPECT_EQ(roots.at(1).name, "state.params");
  EXPECT_EQ(roots.at(1).donatable_bytes, 664'064);
  EXPECT_EQ(conclude(analyze(input)).advice.back().kind, "donate_arguments");
}

/// Two blocks of a model keep 1,000 and 2,000 bytes, and leave gradients of 10 and 20.
std::string trace_with_modules() {
  std::string events;
  auto const span = [&](std::string_view kind, std::string const& name, int begin, int length,
                        int sequence = 0) {
    events += fmt::format(
        R"({{"ph":"X","cat":"{}","name":"{}","pid":1,"tid":1,"ts":{},"dur":{},"args":{{"Sequence number":{}}}}},)",
        kind, name, begin, length, sequence);
  };
  auto const memory = [&](int time, int address, int bytes) {
    events += fmt::format(
        R"({{"ph":"i","name":"[memory]","pid":1,"tid":1,"ts":{},"args":{{"Bytes":{},"Addr":{},"Device Id":0,"Device Type":1}}}},)",
        time, bytes, address);
  };
  span("python_function", "nn.Module: Net_0", 0, 50);
  for (int const i : {1, 2}) {
    span("python_function", fmt::format("nn.Module: Block_{}", i), 10 * i, 8);
    span("cpu_op", "aten::mm", 10 * i + 1, 4, i);
    memory(10 * i + 2, i, 1000 * i);
    span("cpu_op", "autograd::engine::evaluate_function: MmBackward0", 100 - 10 * i, 8, i);
    memory(102 - 10 * i, 10 + i, 10 * i);
    memory(104 - 10 * i, i, -1000 * i);
  }
  events.pop_back();
  return R"({"schemaVersion":1,"traceEvents":[)" + events + "]}";
}

TEST(purpose, a_backward_node_has_the_layer_of_its_forward_operator) {
  scratch_folder const folder;
  auto const input = job_of(folder.write("run.pt.trace.json", trace_with_modules()));
  for (auto const& each :
       {input, job_of(pack_traces(input, folder.path("run.mempack")).at(0).path)}) {
    EXPECT_THAT(held(each, {"layer", 0, category::gradients}, live_options::moment::end),
                ElementsAre(Pair("Net_0/Block_1", 10), Pair("Net_0/Block_2", 20)));
  }
  EXPECT_THAT(held(input, {"stack"}),
              Contains(Pair("aten::mm < nn.Module: Block (x2) < nn.Module: Net_0", 3000)));
}

}  // namespace
}  // namespace memprof::test
