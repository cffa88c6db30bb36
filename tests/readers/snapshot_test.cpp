#include <fmt/format.h>
#include <gmock/gmock.h>

#include <bit>
#include <random>

#include "tests/support/files.hpp"
#include "tests/support/queries.hpp"

namespace memprof::test {
namespace {

using namespace std::string_literals;
using ::testing::HasSubstr;

constexpr auto older = "unknown (allocated before the trace)";

std::string event(std::string_view action, std::int64_t address, std::int64_t size,
                  std::string_view frames = "") {
  return fmt::format(R"({{"action":"{}","addr":{},"size":{},"frames":[{}]}})", action, address,
                     size, frames);
}

std::string frame(std::string_view file, std::string_view function) {
  return fmt::format(R"({{"filename":"{}","name":"{}","line":3}})", file, function);
}

class snapshot : public ::testing::Test {
 protected:
  trace_result<pool_summary> read(std::string_view bytes) const {
    return analyze_file(folder.write("t", bytes));
  }

  trace_result<pool_summary> read_events(std::string_view events,
                                         std::string_view segments = "") const {
    return read(fmt::format(R"({{"segments":[{}],"device_traces":[[{}]]}})", segments, events));
  }

  std::string site_of(std::string_view frames, std::vector<std::string> skipped = {}) const {
    auto input = job_of(read_events(event("alloc", 1, 1, frames)).path);
    input.framework_paths = std::move(skipped);
    return analyze(input).traces.at(0).pools.at(0).at_peak.at(0).site;
  }

  scratch_folder folder;
  std::string const training = contents_of(data_path("snapshot/protocol4.pickle.gz"));
};

TEST_F(snapshot, a_training_run_worked_by_hand) {
  auto const trace = read(training);
  ASSERT_EQ(trace.pools.size(), 2U);
  auto const& first = trace.pools[0];
  EXPECT_EQ(levels_of(first), (levels{1000, 1550, 1000}));
  EXPECT_EQ(rows_of(first.at_peak), (rows{{"/job/model.py:5 init", 1000},
                                          {"/job/model.py:12 attend", 300},
                                          {"MmBackward0 > aten::mm in backward", 250}}));
  EXPECT_EQ(first.peak_step, 140);
  EXPECT_EQ(first.peak_reserved_bytes, 4096 + 2048);
  EXPECT_EQ(first.peak_awaiting_free_bytes, 0);
  EXPECT_TRUE(first.sizes_are_requested);

  auto const& third = trace.pools[1];
  EXPECT_EQ(third.name, "cuda:2");
  EXPECT_EQ(third.peak_awaiting_free_bytes, 500);
  EXPECT_EQ(third.ooms, 1);
  EXPECT_EQ(problems_of(trace), (problems{{"history_incomplete", 1}}));
}

TEST_F(snapshot, every_protocol_and_json_give_the_same_output) {
  auto const output = [&](std::string const& bytes) {
    auto const input = job_of(folder.write("t", bytes));
    return written(analyze(input), output_format::json) +
           written(blocks(input), output_format::csv);
  };
  auto const expected = output(training);
  EXPECT_THAT(expected, HasSubstr("0x8000000000000200,250,250"));
  for (auto const* name :
       {"protocol2.pickle.gz", "protocol3.pickle.gz", "protocol5.pickle.gz", "tree.json.gz"}) {
    EXPECT_TRUE(output(contents_of(data_path("snapshot/"s + name))) == expected) << name;
  }
  EXPECT_TRUE(output(zstd(training)) == expected);
}

/// Writes events as Python does: keys and frames once, and from then on as references.
class event_pickle {
 public:
  event_pickle() {
    text("device_traces");
    bytes += "]\x94]\x94(";
    _slots += 2;
  }

  void add(std::string_view action, std::int64_t address, std::int64_t size,
           std::span<int const> functions) {
    open('}');
    shared("action"), shared(action);
    shared("addr"), number(address);
    shared("size"), number(size);
    shared("compile_context"), text("N/A");
    shared("frames"), open(']');
    for (auto const function : functions) add_frame("f" + std::to_string(function));
    bytes += "eu";
  }

  std::string bytes = "\x80\x04}";

 private:
  void open(char container) {
    bytes += container + "\x94("s;
    ++_slots;
  }

  void fixed(std::string_view opening, std::int64_t value, int width) {
    bytes += opening;
    for (int i = 0; i < width; ++i) bytes += static_cast<char>(value >> 8 * i);
  }

  void number(std::int64_t value) {
    auto const width = static_cast<int>(std::bit_width(static_cast<std::uint64_t>(value))) / 8 + 1;
    if (value < 1 << 16) {
      value < 1 << 8 ? fixed("K", value, 1) : fixed("M", value, 2);
    } else {
      width <= 4 ? fixed("J", value, 4) : fixed("\x8a"s + static_cast<char>(width), value, width);
    }
  }

  void text(std::string_view spelling) {
    fixed("\x8c", std::ssize(spelling), 1);
    bytes.append(spelling) += '\x94';
    ++_slots;
  }

  /// False if `name` is new; it then stands for the next value.
  bool recall(std::string_view name) {
    auto const [entry, is_new] = _memo.emplace(name, _slots);
    if (!is_new) entry->second < 256 ? fixed("h", entry->second, 1) : fixed("j", entry->second, 4);
    return !is_new;
  }

  void shared(std::string_view spelling) {
    if (!recall(spelling)) text(spelling);
  }

  void add_frame(std::string const& function) {
    if (recall(function)) return;
    open('}');
    shared("filename"), shared("a.py");
    shared("name"), text(function);
    shared("line"), number(3);
    bytes += 'u';
  }

  std::map<std::string, std::int64_t> _memo;
  std::int64_t _slots = 0;
};

TEST_F(snapshot, a_long_pickle_of_recurring_stacks_equals_its_json) {
  std::mt19937_64 random{4};  // NOLINT(bugprone-random-generator-seed): repeatable on purpose
  event_pickle pickle;
  std::string json = R"({"device_traces":[[)";
  for (int i = 0; i < 20'000; ++i) {
    auto const* const action = random() % 3 == 0 ? "free_completed" : "alloc";
    auto const address = std::int64_t{1} << random() % 63;
    auto const size = std::int64_t{1} << random() % 40;
    // Mostly in turn, so that a guess is usually right.
    int const place = random() % 8 == 0 ? static_cast<int>(random() % 5000) : i % 5000;
    std::array const functions{place % 300, place / 300};
    pickle.add(action, address, size, functions);
    json += event(action, address, size,
                  frame("a.py", "f" + std::to_string(functions[0])) + "," +
                      frame("a.py", "f" + std::to_string(functions[1]))) +
            ",";
  }
  json.back() = ']';
  auto const output = [&](std::string const& bytes) {
    auto const input = job_of(folder.write("t", bytes));
    return written(blocks(input), output_format::csv) +
           written(sites(input, {{"stack"}}), output_format::csv);
  };
  auto const expected = output(json + "]}");
  EXPECT_THAT(expected, HasSubstr("a.py:3 f299"));
  EXPECT_TRUE(output(pickle.bytes + "eas.") == expected);
}

TEST_F(snapshot, live_at_the_oom_is_the_state_then_not_at_the_dump) {
  auto const pools =
      live(job_of(folder.write("t", training)), {live_options::moment::oom}).traces.at(0).pools;
  ASSERT_EQ(pools.size(), 1U);
  EXPECT_EQ(rows_of(pools[0].sites), (rows{{"/job/model.py:12 attend", 500}}));
}

TEST_F(snapshot, blocks_include_those_that_only_the_dump_shows) {
  auto const answer = live(job_of(folder.write("t", training)), {.list_blocks = true});
  auto const& largest = answer.traces.at(0).pools.at(0).listed->blocks.at(0);
  EXPECT_EQ(largest.address, std::uint64_t{1} << 40);
  EXPECT_EQ(largest.site, "/job/model.py:5 init");
  EXPECT_EQ(largest.alloc_time_ns, std::nullopt);
}

TEST_F(snapshot, a_wrapped_history_starts_from_old_frees_and_untouched_blocks) {
  auto const trace = read_events(
      event("free_completed", 4096, 70) + "," + event("alloc", 8192, 5),
      R"({"address":512,"total_size":1024,"blocks":[{"size":512,"requested_size":9,"state":"inactive"},
                                     {"size":512,"requested_size":100,"state":"active_pending_free"}]})");
  EXPECT_EQ(levels_of(trace.pools.at(0)), (levels{170, 170, 105}));
  EXPECT_EQ(rows_of(trace.pools.at(0).at_peak), (rows{{older, 170}}));
  EXPECT_EQ(trace.pools.at(0).peak_awaiting_free_bytes, 100);
  EXPECT_FALSE(trace.has_clock);
  EXPECT_EQ(problems_of(trace), (problems{{"absent_from_dump", 1},
                                          {"allocated_before_trace", 1},
                                          {"history_incomplete", 1}}));
}

TEST_F(snapshot, an_old_bare_list_of_segments_takes_sizes_and_sites_from_its_history) {
  auto const trace = read(
      fmt::format(R"([{{"device":1,"address":512,"total_size":512,"segment_type":"small","blocks":[
      {{"size":512,"state":"active_allocated","history":[{{"addr":512,"real_size":40,"frames":[{}]}}]}}]}}])",
                  frame("a.py", "f")));
  EXPECT_EQ(rows_of(trace.pools.at(0).at_peak), (rows{{"a.py:3 f", 40}}));
  EXPECT_EQ(problems_of(trace), (problems{{"no_history", 1}}));
}

TEST_F(snapshot, without_completions_blocks_end_at_the_request) {
  auto const trace = read_events(event("alloc", 1, 100) + "," + event("free_requested", 1, 100) +
                                 "," + event("teleport", 1, 1));
  EXPECT_EQ(levels_of(trace.pools.at(0)), (levels{0, 100, 0}));
  EXPECT_EQ(problems_of(trace), (problems{{"closed_at_request", 1}, {"unknown_action", 1}}));
}

TEST_F(snapshot, an_entry_that_is_no_valid_event_is_a_loss) {
  EXPECT_EQ(read_events(event("alloc", 1, 100) + "," + event("al#oc", 2, 1)).status,
            trace_status::partial);
  auto const trace = read_events(event("alloc", 1, 100) + ",7," + event("alloc", 2, -1) + "," +
                                 event("alloc", 3, 5));
  EXPECT_EQ(trace.status, trace_status::partial);
  EXPECT_EQ(problems_of(trace).at("invalid_event"), 2);
  EXPECT_EQ(trace.pools.at(0).peak_bytes, 105);
}

TEST_F(snapshot, the_site_is_the_innermost_frame_of_the_users_own) {
  auto const torch = frame(R"(C:\\env\\Lib\\site-packages\\torch\\nn\\modules\\module.py)", "call");
  auto const helper = frame("/env/lib/python3.12/site-packages/einops/einops.py", "rearrange");
  auto const model = frame("/env/lib/python3.12/site-packages/transformers/llama.py", "forward");
  auto const python = frame("/usr/lib/python3.12/contextlib.py", "inner");
  auto const utility = frame("/home/torch/project/util.py", "pad");
  auto const main = frame("train.py", "main");
  EXPECT_EQ(site_of(torch + "," + helper + "," + python + "," + utility + "," + main),
            "/home/torch/project/util.py:3 pad");
  EXPECT_EQ(site_of(utility + "," + main, {"project/*.py"}), "train.py:3 main");
  EXPECT_EQ(site_of(torch + "," + model + "," + main),
            "train.py:3 main > transformers/llama.py:3 forward");
  EXPECT_EQ(site_of(torch + "," + helper + "," + python), "einops/einops.py:3 rearrange");
  EXPECT_EQ(site_of(python), "/usr/lib/python3.12/contextlib.py:3 inner");
  EXPECT_EQ(site_of(frame("??", "torch::unwind::unwind()")), "unknown");
}

TEST_F(snapshot, a_cut_keeps_the_events_before_it_and_ignores_the_segments) {
  std::int64_t allocs = 0;
  for (std::size_t length = 1; length < training.size(); length += length < 2000 ? 7 : 997) {
    auto const trace = read(training.substr(0, length));
    if (allocs == 0 && trace.status == trace_status::failed) continue;
    ASSERT_EQ(trace.status, trace_status::partial) << length << trace.error;
    ASSERT_GE(trace.pools.at(0).allocs, std::exchange(allocs, trace.pools.at(0).allocs)) << length;
    ASSERT_EQ(trace.pools.at(0).start_bytes, 0) << length;
  }
  EXPECT_EQ(allocs, 300);
  EXPECT_EQ(read(training.substr(0, 40'000) + std::string(4096, '\0')).status,
            trace_status::partial);
}

TEST_F(snapshot, a_second_pickle_in_the_file_is_not_passed_over_silently) {
  EXPECT_TRUE(problems_of(read(training + training)).contains("further_traces"));
}

TEST_F(snapshot, a_string_longer_than_the_read_window_is_read_whole) {
  auto bytes =
      "\x80\x02}(X\x08\0\0\0segments]X\x01\0\0\0kX\0\0\x30\0"s + std::string(0x300000, 'x');
  EXPECT_EQ(read(bytes + "u.").status, trace_status::complete);
}

TEST_F(snapshot, code_and_bombs_are_refused) {
  auto const start = "\x80\x04}\x8c\x08segments"s;
  EXPECT_THAT(read(start + "cos\nsystem\n\x8c\x02ls\x85Rs.").error, HasSubstr("contains code"));
  std::string nested;
  for (int i = 0; i < 1000; ++i) nested += "](";
  EXPECT_THAT(read(start + nested).error, HasSubstr("too deeply nested"));
  EXPECT_THAT(read(start + "\x8d\0\0\0\0\0\0\0\x10"s).error, HasSubstr("256 MiB in one string"));
  EXPECT_THAT(read(start + "r\xff\xff\xff\x7f").error, HasSubstr("impossible place"));
  EXPECT_THAT(read(start + "K\x01s.").error, HasSubstr("not recognised"));
}

TEST_F(snapshot, changed_bytes_give_an_error_or_an_answer_that_adds_up) {
  std::mt19937 random{3};  // NOLINT(bugprone-random-generator-seed): repeatable on purpose
  int answered = 0;
  for (int round = 0; round < 600; ++round) {
    auto bytes = training;
    // The start holds every kind of record, and borrowed bytes are likelier to be opcodes.
    for (int i = 0; i < 2; ++i) {
      bytes[random() % (i == 0 ? 2000 : bytes.size())] = training[random() % training.size()];
    }
    for (auto const& pool : read(bytes).pools) {
      ASSERT_TRUE(adds_up(pool)) << round;
      ++answered;
    }
  }
  EXPECT_GT(answered, 100);
}

}  // namespace
}  // namespace memprof::test
