#include "tests/support/riegeli.hpp"

#include <gmock/gmock.h>

#include <algorithm>
#include <random>

#include "memprof/modules.hpp"
#include "readers/riegeli/highway_hash.hpp"
#include "tests/support/files.hpp"
#include "tests/support/hlo_proto.hpp"
#include "tests/support/queries.hpp"
#include "tests/support/xspace.hpp"

namespace memprof::test {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

constexpr std::int64_t mib = 1 << 20;

std::string recorded(std::string const& name) {
  return contents_of(data_path("riegeli/" + name + ".xplane.riegeli.gz"));
}

/// Three threads that hand work and blocks to each other. Times are absolute, and never tie.
std::vector<xline> random_threads(std::mt19937& random) {
  xline python{.events = {{"fit", 0, 20'000}}, .id = 1};
  xline worker{.events = {}, .id = 2};
  xline reaper{.events = {}, .id = 3};
  auto const up_to = [&](unsigned most) { return static_cast<std::int64_t>(1 + random() % most); };
  for (std::int64_t step = 0, t = 100; step < 15; ++step, t += 1000) {
    auto const size = up_to(1000);
    python.events.push_back({"train", t, 900, {{"_r", 1}}});
    python.events.push_back({"PjitFunction(f" + std::to_string(step % 3) + ")", t, 800});
    python.events.push_back(alloc(t + up_to(90), 1000 + step, up_to(100)));
    python.events.push_back({"Execute", t + 100, 50, {{"_pt", 14}, {"_p", step}}});
    worker.events.push_back({"Run", t + 200, 500, {{"_ct", 14}, {"_c", step}}});
    worker.events.push_back(alloc(t + 200 + up_to(400), step, size));
    reaper.events.push_back(dealloc(t + 1700 + up_to(200), step, size));
  }
  return {python, worker, reaper};
}

/// As the profiler does it: the events that end in a window, on a clock of their own.
std::string record_of(std::vector<xline> lines, std::int64_t from, std::int64_t until) {
  for (auto& line : lines) {
    std::erase_if(line.events, [&](xevent const& event) {
      auto const end = event.begin_ns + event.duration_ns;
      return end < from || end >= until;
    });
    if (line.events.empty()) continue;
    line.timestamp_ns = line.events.front().begin_ns;
    for (auto& event : line.events) event.begin_ns -= line.timestamp_ns;
  }
  std::erase_if(lines, [](xline const& line) { return line.events.empty(); });
  if (from % 2 == 1) std::ranges::reverse(lines);
  return xspace(lines);
}

class riegeli : public ::testing::Test {
 protected:
  trace_result<pool_summary> read(std::string_view bytes, std::string const& by = "site") const {
    return analyze_file(folder.write("trace", bytes), {.rows = {.by = by}});
  }

  std::string all_answers(std::string_view bytes) const {
    auto const input = job_of(folder.write("trace", bytes));
    auto text = written(blocks(input), output_format::json);
    for (auto const* by : {"site", "stack", "step"}) {
      text += written(analyze(input, {.rows = {.by = by}}), output_format::json);
    }
    return text;
  }

  scratch_folder folder;
  std::string const first = xspace({{{alloc(1, 1, 100, "a")}}});
  std::string const second = xspace({{{alloc(1, 2, 20, "b"), dealloc(2, 1, 100)}, 10}});
};

TEST_F(riegeli, the_hash_is_that_of_googles_library_at_every_length) {
  std::uint64_t all = 0;
  for (std::string bytes; bytes.size() <= 100; bytes += static_cast<char>(bytes.size() * 37)) {
    all ^= readers::riegeli::highway_hash({1, 2, 3, 4}, bytes);
  }
  EXPECT_EQ(all, 0x15d79331a68c9b7c);
}

TEST_F(riegeli, a_continuous_profile_by_jax_has_its_steps_and_enclosing_spans) {
  auto const trace = read(recorded("jax"), "stack");
  auto const& pool = trace.pools.at(0);
  EXPECT_EQ(trace.status, trace_status::complete);
  EXPECT_EQ(levels_of(pool), (levels{0, 14 * mib, 10 * mib}));
  EXPECT_EQ(pool.peak_step, 2);
  EXPECT_EQ(rows_of(pool.at_peak), (rows{{"fit", 10 * mib}, {"train < fit", 4 * mib}}));
}

TEST_F(riegeli, every_compression_of_a_real_writer_gives_the_plain_files_answer) {
  auto const plain = all_answers(contents_of(data_path("xplane/mlp_steps.xplane.pb")));
  ASSERT_THAT(plain, HasSubstr("658944"));
  for (auto const* name : {"uncompressed", "zstd", "snappy"}) {
    EXPECT_EQ(all_answers(recorded(name)), plain) << name;
  }
}

TEST_F(riegeli, however_events_are_split_over_records_the_answer_is_the_same) {
  std::mt19937 random{3};  // NOLINT(bugprone-random-generator-seed): repeatable on purpose
  for (unsigned const longest : {30U, 300U, 1000U, 3000U, 30'000U}) {
    auto const lines = random_threads(random);
    riegeli_chunk records;
    for (std::int64_t from = 0, until = 0; from <= 20'000; from = until) {
      until = from + 1 + static_cast<std::int64_t>(random() % longest);
      records.push_back(record_of(lines, from, until));
    }
    auto const whole = all_answers(record_of(lines, 0, 30'000));
    ASSERT_THAT(whole, HasSubstr("PjitFunction(f2) < train < fit"));
    EXPECT_EQ(all_answers(riegeli_file({records})), whole) << longest;
  }
}

TEST_F(riegeli, a_module_may_come_after_its_run_and_more_than_once) {
  auto const module = hlo_proto({{{16}}, {{16, {0}}}});
  auto const held = metadata_plane({{"jit_f(7)", module}, {"jit_f(9)", module}});
  auto const early = xspace({{{{"Build buffer allocations", 10, 10}, alloc(15, 0x100, 4096)}}});
  auto const launch = xspace({{{{"launch", 10, 1, {{"program_id", 9}}}}, 30, 2}});
  auto const late = xspace({{{{"PjitFunction(f)", 0, 100}, {"jit_f:XLA GPU module", 30, 50}}}});
  auto const idle = xspace({{{{"idle", 0, 1}}, 0, 2}});
  auto const trace = read(riegeli_file({{early, idle, launch, late, held, held}}));
  EXPECT_THAT(trace.pools.at(0).peak_modules, ElementsAre("jit_f(9)"));
  EXPECT_EQ(modules(job_of(trace.path)).traces.at(0).pools.size(), 2);
}

TEST_F(riegeli, joined_sessions_follow_each_other) {
  auto const both = read(recorded("jax") + recorded("jax_later")).pools.at(0);
  EXPECT_EQ(both.allocs, 6);
  EXPECT_EQ(levels_of(both), (levels{0, 15 * mib, 15 * mib}));
}

TEST_F(riegeli, a_block_header_may_fall_anywhere_in_a_chunk) {
  auto const filler = [](std::size_t bytes) { return xspace({}, std::string(bytes, 'x')); };
  auto const overhead = riegeli_file({{first, filler(60'000)}}).size() - 60'000;
  for (std::size_t before = 0; before < 60; ++before) {
    auto const trace = read(riegeli_file({{first, filler(65'540 - overhead - before)}, {second}}));
    ASSERT_EQ(trace.status, trace_status::complete) << before;
    EXPECT_EQ(levels_of(trace.pools.at(0)), (levels{0, 120, 20})) << before;
  }
}

TEST_F(riegeli, a_cut_or_zero_filled_file_gives_its_whole_records) {
  auto const first_end = riegeli_file({{first}}).size();
  for (bool const one_chunk : {true, false}) {
    auto const whole =
        one_chunk ? riegeli_file({{first, second}}) : riegeli_file({{first}, {second}});
    auto const needed = whole.find(first) + first.size();
    for (std::size_t length = 8; length < whole.size(); ++length) {
      for (std::size_t const zeros : {0U, 100'000U}) {
        if (zeros == 0 && (length == 64 || (length == first_end && !one_chunk))) continue;
        auto const trace = read(whole.substr(0, length) + std::string(zeros, '\0'));
        if (length < needed) {
          ASSERT_THAT(trace.error, HasSubstr("trace: truncated")) << length;
        } else {
          ASSERT_EQ(trace.status, trace_status::partial) << length;
          ASSERT_EQ(levels_of(trace.pools.at(0)), (levels{0, 100, 100})) << length;
        }
      }
    }
  }
}

TEST_F(riegeli, a_cut_in_compressed_data_gives_more_the_later_it_is) {
  auto const whole = recorded("jax");
  std::vector<std::int64_t> allocs;
  for (std::size_t length = 70; length < 5000; length += 13) {
    auto const trace = read(whole.substr(0, length));
    ASSERT_NE(trace.status, trace_status::complete) << length;
    allocs.push_back(trace.pools.empty() ? 0 : trace.pools[0].allocs);
  }
  EXPECT_TRUE(std::ranges::is_sorted(allocs));
  EXPECT_TRUE(std::ranges::any_of(allocs, [](auto count) { return count > 0 && count < 5; }));
  EXPECT_EQ(allocs.back(), 5);
}

TEST_F(riegeli, a_changed_byte_loses_its_chunk_and_those_after_it) {
  auto const whole = riegeli_file({{first}, {second}, {first}});
  auto const second_begin = riegeli_file({{first}}).size();
  for (std::size_t at = 24; at < riegeli_file({{first}, {second}}).size(); ++at) {
    auto bytes = whole;
    bytes[at] ^= 4;
    auto const trace = read(bytes);
    if (at < second_begin) {
      ASSERT_THAT(trace.error, HasSubstr("fails its hash")) << at;
    } else {
      ASSERT_EQ(trace.status, trace_status::partial) << at;
      ASSERT_EQ(trace.pools.at(0).allocs, 1) << at;
    }
  }
}

TEST_F(riegeli, what_cannot_be_read_is_refused_by_name) {
  EXPECT_THAT(read(recorded("transposed")).error, HasSubstr("not supported: transposed"));
  EXPECT_THAT(read(riegeli_file({{first}}, 'q')).error, HasSubstr("chunk type 0x71"));
  EXPECT_THAT(read(riegeli_file({{first}}, 'r', 'q')).error, HasSubstr("compression type 0x71"));
  for (char const compression : {'b', 'z', 's'}) {
    EXPECT_THAT(read(riegeli_file({{first}}, 'r', compression)).error, HasSubstr("does not hold"));
  }
  EXPECT_THAT(read(riegeli_file({{first, second + first.substr(0, 20)}})).error,
              HasSubstr("not a well-formed XSpace"));
  EXPECT_THAT(read(riegeli_file({{first, xspace({{{alloc(1, 2, 3)}, INT64_MAX}})}})).error,
              HasSubstr("13 days"));
}

TEST_F(riegeli, a_data_set_beside_a_trace_is_passed_over) {
  folder.write("train.array_record", recorded("data_set"));
  folder.write("host.xplane.riegeli", recorded("jax"));
  EXPECT_EQ(analyze(job_of(folder.path())).traces.size(), 1);
}

}  // namespace
}  // namespace memprof::test
