#include <fmt/format.h>
#include <gmock/gmock.h>

#include <random>

#include "readers/json/tokens.hpp"
#include "tests/support/files.hpp"
#include "tests/support/queries.hpp"

namespace memprof::test {
namespace {

using namespace std::string_literals;
using ::testing::HasSubstr;

std::string span(std::string_view category, std::string_view name, int time, int duration,
                 int thread = 1, std::string_view args = "") {
  return fmt::format(
      R"({{"ph": "X", "cat": "{}", "name": "{}", "pid": 7, "tid": "{}", "ts": {}, "dur": {}, "args": {{{}}}}},)"
      "\n",
      category, name, thread, time, duration, args);
}

std::string memory(int time, int address, int bytes, int thread = 1) {
  return fmt::format(R"({{"ph": "i", "name": "[memory]", "pid": 7, "tid": {}, "ts": {}, "args": )"
                     R"({{"Bytes": {}, "Addr": {}, "Device Id": 0, "Device Type": 1}}}},)"
                     "\n",
                     thread, time, bytes, address);
}

std::string document(std::string const& events, std::string_view tail = "") {
  return fmt::format(R"({{"schemaVersion": 1, "traceEvents": [{}{{"ph": "M"}}]{}}})", events, tail);
}

class kineto : public ::testing::Test {
 protected:
  trace_result<pool_summary> read(std::string_view bytes, std::string const& by = "site") const {
    return analyze_file(folder.write("t", bytes), {.rows = {.by = by}});
  }

  rows at_peak(std::string const& events, std::string const& by = "site") const {
    return rows_of(read(document(events), by).pools.at(0).at_peak);
  }

  /// Enough allocations of one byte for several pieces, with `middle` among them.
  static std::string many_events(std::string_view middle, std::string_view args = "") {
    std::string events;
    for (int i = 0; i < many; ++i) {
      events += span("cpu_op", "op", 2 * i, 1, 1, args) + memory(2 * i, i, 1);
      if (i == many / 3) events += middle;
    }
    return document(events);
  }

  static constexpr int many = 5000;
  scratch_folder folder;
};

TEST_F(kineto, real_recordings) {
  auto const recorded = [](std::string const& name) {
    return analyze_file(data_path("kineto/" + name + ".pt.trace.json.gz"));
  };
  EXPECT_EQ(levels_of(recorded("known_sizes").pools.at(0)), (levels{0, 7000, 2500}));
  EXPECT_EQ(levels_of(recorded("known_sizes_python_export").pools.at(0)), (levels{0, 7000, 2500}));
  EXPECT_EQ(recorded("oom").pools.at(0).ooms, 1);
  EXPECT_THAT(recorded("quote_in_name").pools.at(0).at_peak.at(0).site,
              HasSubstr(R"(aten::empty in say "hi")"));
  EXPECT_THAT(recorded("no_memory_events").remark, HasSubstr("profile_memory=True"));
  auto const second_cycle = recorded("cycle_2").pools.at(0);
  EXPECT_GT(second_cycle.start_bytes, 0);
  EXPECT_EQ(second_cycle.peak_bytes, second_cycle.counter_peak_bytes);
}

TEST_F(kineto, an_event_belongs_to_the_spans_of_its_own_thread_in_any_file_order) {
  auto const events = memory(13, 1, 400) + span("cpu_op", "aten::empty", 12, 2) +
                      span("cpu_op", "aten::linear", 10, 10) +
                      span("user_annotation", "block", 5, 50) +
                      span("user_annotation", "ProfilerStep#3", 0, 100) +
                      span("cpu_op", "aten::next", 20, 5) + memory(20, 2, 300) +
                      span("cpu_op", "autograd::engine::evaluate_function: MmBackward0", 11, 9, 2) +
                      memory(13, 3, 200, 2) +
                      span("gpu_user_annotation", "ProfilerStep#3", 0, 500) + memory(200, 4, 100);
  EXPECT_EQ(at_peak(events), (rows{{"aten::linear > aten::empty in block", 400},
                                   {"aten::next in block", 300},
                                   {"MmBackward0", 200},
                                   {"unknown", 100}}));
  EXPECT_EQ(at_peak(events, "op").at(0).first, "aten::empty");
  EXPECT_EQ(at_peak(events, "stack").at(0).first, "aten::empty < aten::linear < block");
  EXPECT_EQ(at_peak(events, "step"), (rows{{"step 3", 900}, {"outside any step", 100}}));
}

TEST_F(kineto, python_frames_come_from_spans_or_from_an_old_call_stack) {
  auto const events =
      span("python_function", "net.py(8): forward", 0, 9) +
      span("python_function", "torch/nn/functional.py(2): relu", 1, 7) + memory(2, 1, 20) +
      span("Operator", "aten::mm", 20, 5, 1,
           R"("Call stack": "torch/_tensor.py(1): mm;old.py(4): run;main.py(9): go")") +
      memory(21, 2, 10);
  EXPECT_EQ(at_peak(events), (rows{{"net.py:8 forward", 20}, {"old.py:4 run", 10}}));
  EXPECT_EQ(at_peak(events, "file"), (rows{{"net.py", 20}, {"old.py", 10}}));
}

TEST_F(kineto, metadata_may_follow_the_events) {
  auto const trace = read(document(
      memory(5, -8, 1) + span("user_annotation", "[memory]", 0, 9),
      R"(, "baseTimeNanoseconds": 1790000000000000001, "distributedInfo": {"rank": 12}, "deviceProperties": [{"id": 0, "totalGlobalMem": 4096}])"));
  EXPECT_EQ(trace.rank, 12);
  EXPECT_EQ(trace.pools.at(0).name, "cuda:0");
  EXPECT_EQ(trace.pools.at(0).capacity_bytes, 4096);
  EXPECT_EQ(trace.pools.at(0).peak_time_ns, 1'790'000'000'000'005'001);
  EXPECT_EQ(problems_of(trace), problems{});
}

TEST_F(kineto, invalid_names_are_mended_and_keep_their_text) {
  for (auto const& [spelled, meant] :
       std::vector<std::pair<std::string, std::string>>{{R"(triton "fused" {kernel})", ""},
                                                        {R"(5" disk)", ""},
                                                        {R"(a "}" b, "c")", ""},
                                                        {R"(C:\users\train)", ""},
                                                        {R"(C:\users\)", ""},
                                                        {"a\nb\x01", ""},
                                                        {"a\xff", "a\uFFFD"}}) {
    auto const trace = read(document(span("cpu_op", spelled, 0, 9) + memory(1, 1, 5)));
    EXPECT_EQ(rows_of(trace.pools.at(0).at_peak), (rows{{meant.empty() ? spelled : meant, 5}}));
    EXPECT_EQ(problems_of(trace), (problems{{"invalid_json", 1}})) << spelled;
  }
  auto const valid =
      read(document(span("cpu_op", R"(\"q\", \"k\": \u00e9\\)", 0, 9) + memory(1, 1, 5)));
  EXPECT_EQ(valid.pools.at(0).at_peak.at(0).site, R"("q", "k": é\)");
  EXPECT_EQ(problems_of(valid), problems{});
}

TEST_F(kineto, nothing_is_lost_to_what_can_be_mended_in_a_large_file) {
  for (auto const& middle :
       {span("cpu_op", R"(a "b)", 0, 0),
        span("cpu_op", "a", 0, 0, 1, R"("Grid": N/A, "Group": , "Seq": 184467440737095516150)"),
        span("cpu_op", std::string(3'000'000, 'x'), 0, 0)}) {
    auto const trace = read(many_events(middle));
    EXPECT_EQ(trace.pools.at(0).peak_bytes, many);
    EXPECT_EQ(trace.status, trace_status::complete);
  }
}

TEST_F(kineto, objects_inside_events_that_look_like_events_mislead_nothing) {
  auto const decoy = memory(0, -1, 1000);
  auto input = job_of(
      folder.write("t", gzip(many_events("", "\"inner\": [" + decoy + decoy + decoy + "{}]"))));
  for (auto const threads : {1U, 4U}) {
    input.threads = threads;
    auto const trace = analyze(input).traces.at(0);
    EXPECT_EQ(rows_of(trace.pools.at(0).at_peak), (rows{{"op", many}}));
    EXPECT_EQ(problems_of(trace), problems{});
  }
}

TEST_F(kineto, what_is_mended_is_the_same_wherever_a_piece_ends) {
  auto const events =
      span("cpu_op", R"(a "b", {c})", 0, 9, 1, R"("x": [{"ph": "X"}, {"name": 1}], "Grid": N/A)") +
      memory(1, 1, 5) + span("cpu_op", R"(C:\users\)", 10, 9, 1, R"("Group": , "y": [1,],)") +
      memory(11, 2, 7) + span("cpu_op", "c", 20, 9, 1, R"("Grid": N/A)") + memory(21, 3, 9);
  auto const answer_after = [&](std::size_t spaces, std::size_t threads) {
    auto const bytes = document(R"({"ph": "M"})" + std::string(spaces, ' ') + "," + events);
    auto input = job_of("t");
    input.in_memory = {{"t", bytes}};
    input.threads = threads;
    return analyze(input);
  };
  auto const clean = answer_after(0, 1);
  EXPECT_EQ(rows_of(clean.traces.at(0).pools.at(0).at_peak),
            (rows{{"c", 9}, {R"(C:\users\)", 7}, {R"(a "b", {c})", 5}}));
  constexpr std::size_t end_of_first_piece = 512 << 10;
  for (std::size_t back = 0; back < document(events).size() + 20; ++back) {
    ASSERT_EQ(written(answer_after(end_of_first_piece - back, 1 + back % 3), output_format::json),
              written(clean, output_format::json))
        << back;
  }
}

TEST_F(kineto, two_bare_quotes_on_one_line_hide_no_event_between_them) {
  auto const odd = [](std::string_view list) { return span("cpu_op", "op", 0, 1, 1, list); };
  auto text = document(odd(R"("x": ["5" disk"])") + memory(1, 1, 5) + odd(R"("x": ["3" disk"])"));
  std::erase(text, '\n');
  EXPECT_EQ(read(text).pools.at(0).peak_bytes, 5);
}

TEST_F(kineto, reading_resumes_after_a_hole_and_says_so) {
  auto bytes = many_events("");
  bytes.replace(bytes.size() / 3, 1000, 1000, '\0');
  auto const trace = read(bytes);
  EXPECT_EQ(trace.status, trace_status::partial);
  EXPECT_THAT(trace.pools.at(0).peak_bytes,
              ::testing::AllOf(::testing::Gt(many - 8), ::testing::Lt(many)));
}

TEST_F(kineto, a_cut_at_any_offset_keeps_the_whole_events_before_it) {
  auto const whole = document(memory(1, 1, 10) + span("cpu_op", "op", 1, 1) + memory(2, 2, 20));
  for (std::size_t length = 1; length < whole.size() - 1; ++length) {
    auto const trace = read(whole.substr(0, length));
    ASSERT_NE(trace.status, trace_status::complete) << length;
    auto const expected =
        (length >= whole.find("}},") + 2 ? 10 : 0) + (length >= whole.rfind("}},") + 2 ? 20 : 0);
    ASSERT_EQ(trace.pools.empty() ? 0 : trace.pools[0].peak_bytes, expected) << length;
  }
}

TEST_F(kineto, a_joined_second_trace_and_an_unreadable_event_are_losses) {
  auto const one = document(memory(1, 1, 10));
  EXPECT_EQ(problems_of(read(one + one)), (problems{{"further_traces", 1}}));
  auto bad = one;
  EXPECT_EQ(problems_of(read(bad.replace(bad.find("10,"), 2, "true"))),
            (problems{{"invalid_event", 1}}));
}

TEST_F(kineto, a_file_saved_as_utf16_reads_the_same) {
  auto const plain = document(span("cpu_op", R"(\u00e9)", 0, 9) + memory(1, 1, 5));
  std::string little = "\xff\xfe";
  std::string big = "\xfe\xff";
  for (auto const c : plain) {
    little += {c, '\0'};
    big += {'\0', c};
  }
  for (auto const& bytes : {little, big}) {
    EXPECT_EQ(rows_of(read(bytes).pools.at(0).at_peak), (rows{{"é", 5}}));
  }
}

TEST_F(kineto, changed_bytes_give_an_error_or_an_answer_that_adds_up) {
  auto const whole = contents_of(data_path("kineto/known_sizes.pt.trace.json.gz"));
  std::mt19937 random{5};  // NOLINT(bugprone-random-generator-seed): repeatable on purpose
  int answered = 0;
  for (int round = 0; round < 600; ++round) {
    auto bytes = whole;
    for (int i = 0; i < 4; ++i) {
      bytes[random() % bytes.size()] = "\"\\{}[],:\0\xff-e"s[random() % 12];
    }
    for (auto const& pool : read(bytes).pools) {
      ASSERT_TRUE(adds_up(pool)) << round;
      ++answered;
    }
  }
  EXPECT_GT(answered, 100);
}

TEST_F(kineto, the_limit_on_overlapping_spans_is_of_a_whole_thread) {
  auto const overlapping = [](int first, int count, int length) {
    std::string events;
    for (int i = first; i < first + count; ++i) {
      events += span("cpu_op", "op", 2 * i, 2 * length - 1) + memory(2 * i, i, 1);
    }
    return events;
  };
  auto const burst = overlapping(0, 60'000, 1) + overlapping(60'000, 3000, 1500);
  EXPECT_EQ(read(document(burst)).pools.at(0).peak_bytes, 63'000);
  EXPECT_THAT(read(document(overlapping(0, 40'000, 200))).error, HasSubstr("too deeply nested"));
}

TEST(json_numbers, are_exact) {
  using readers::json::fixed_point;
  EXPECT_EQ(fixed_point("1790000000000000.123", 3), 1'790'000'000'000'000'123);
  EXPECT_EQ(fixed_point("-1.5e+3", 3), -1'500'000);
  EXPECT_EQ(fixed_point(R"("12.34567")", 3), 12'345);
  EXPECT_EQ(fixed_point("0e999999999", 0), 0);
  EXPECT_EQ(readers::json::address("4096.0"), 4096U);
  EXPECT_EQ(readers::json::address("1.8e19"), std::nullopt);
  for (auto const* bad : {"", "-", "1e19", "1.2.3", "null", "9223372036854775808"}) {
    EXPECT_EQ(fixed_point(bad, 0), std::nullopt) << bad;
  }
}

TEST_F(kineto, a_site_names_the_activity_beneath_the_users_frame) {
  auto const events = span("python_function", "train.py(40): train_step", 0, 100) +
                      span("user_annotation", "Optimizer.step#AdamW.step", 10, 10) +
                      span("python_function", "torch/optim/adam.py(200): step", 11, 8) +
                      memory(12, 1, 40) +
                      span("cpu_op", "autograd::engine::evaluate_function: MmBackward0", 30, 20) +
                      memory(31, 2, 30) + span("cpu_op", "c10d::allreduce_", 40, 5) +
                      memory(41, 3, 20) + memory(90, 4, 10);
  EXPECT_EQ(at_peak(events), (rows{{"train.py:40 train_step > Optimizer.step#AdamW.step", 40},
                                   {"train.py:40 train_step > MmBackward0", 30},
                                   {"train.py:40 train_step > c10d::allreduce_", 20},
                                   {"train.py:40 train_step", 10}}));
}

TEST_F(kineto, shapes_are_those_of_the_inputs_of_the_innermost_operator_that_has_any) {
  auto const events = span("cpu_op", "aten::mm", 0, 10, 1, R"("Input Dims": [[8, 4], [4, 2]])") +
                      span("cpu_op", "aten::empty", 1, 2, 1, R"("Input Dims": [[], []])") +
                      memory(2, 1, 64) + memory(20, 2, 8);
  EXPECT_EQ(at_peak(events, "shape"), (rows{{"inputs [[8,4],[4,2]]", 64}, {"unknown", 8}}));
}

TEST_F(kineto, the_counter_orders_the_events_of_two_threads_at_one_time) {
  auto const counted = [](int time, int address, int bytes, int thread, int total) {
    auto event = memory(time, address, bytes, thread);
    return event.insert(event.find(R"("Bytes")"), fmt::format(R"("Total Allocated": {}, )", total));
  };
  auto const trace = read(document(counted(1, 8, 100, 1, 100) + counted(5, 8, 100, 1, 100) +
                                   counted(9, 16, 50, 1, 150) + counted(5, 8, -100, 2, 0)));
  EXPECT_EQ(levels_of(trace.pools.at(0)), (levels{0, 150, 150}));
  EXPECT_EQ(problems_of(trace), problems{});
}

TEST_F(kineto, shared_memory_and_the_stated_weights_join_the_counter_of_a_cpu) {
  auto const on_cpu = [](int time, int address, int bytes, int total) {
    return fmt::format(
        R"({{"ph": "i", "name": "[memory]", "pid": 7, "tid": 1, "ts": {}, "args": {{"Bytes": {}, )"
        R"("Addr": {}, "Total Allocated": {}, "Device Id": -1, "Device Type": 0}}}},)",
        time, bytes, address, total);
  };
  auto const events = on_cpu(1, 8, 100, 100) + on_cpu(2, 16, 30, 0) + on_cpu(3, 24, -5, 0) +
                      on_cpu(4, 16, -30, 0) + on_cpu(5, 8, -100, 0);
  auto const trace =
      read(document(events, R"(, "memprof_gpu_process": {"rank": 2, "older_tensors": [)"
                            R"({"name": "w", "role": "parameter", "address": 8, "size": 900}, )"
                            R"({"name": "w", "role": "gradient", "address": 64, "size": 100}]})"));
  EXPECT_EQ(levels_of(trace.pools.at(0)), (levels{5, 1135, 1000}));
  EXPECT_EQ(problems_of(trace), (problems{{"allocated_before_trace", 1}}));
  EXPECT_EQ(trace.rank, 2);
}

}  // namespace
}  // namespace memprof::test
