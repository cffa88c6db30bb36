#include "memprof/whatif.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <gmock/gmock.h>

#include <nlohmann/json.hpp>
#include <random>

#include "questions/whatif/allocator/settings.hpp"
#include "tests/questions/whatif/naive_allocator.hpp"
#include "tests/support/files.hpp"
#include "tests/support/queries.hpp"

namespace memprof::test {
namespace {

using questions::whatif::parse_settings;
using ::testing::HasSubstr;
using ::testing::StartsWith;

constexpr auto expandable = "expandable_segments:True";

/// The same requests for a seed, whatever the allocator. It goes on after a failure.
void train(naive_allocator& device, unsigned seed, int forgets_at = -1, bool empties_cache = true) {
  std::mt19937_64 random{seed};
  std::vector<std::optional<std::int64_t>> tensors(40);
  for (int i = 0; i < 600; ++i) {
    if (i == forgets_at) device.forget_history();
    if (i % 170 == 169 && empties_cache) device.empty_cache();
    auto& tensor = tensors[random() % tensors.size()];
    if (tensor) device.free(*tensor);
    auto const scale = std::uint64_t{1} << (14 + random() % 14);
    auto const size = static_cast<std::int64_t>(1 + random() % scale);
    tensor = device.allocate(size, random() % 4 == 0 ? 1 : 0);
  }
}

/// Leaves two idle halves that no one request can use, and then asks for both.
naive_allocator fragmenting_run(std::int64_t capacity = 1024 * mib) {
  naive_allocator device{{.capacity = capacity}};
  device.free(*device.allocate(200 * mib));
  device.allocate(20 * mib);
  device.allocate(200 * mib);
  return device;
}

std::string event(std::string_view action, std::int64_t address, std::int64_t size) {
  return fmt::format(R"({{"action":"{}","addr":{},"size":{}}})", action, address, size);
}

std::string snapshot_of(std::vector<std::string> const& events, std::string_view segments = "") {
  return fmt::format(R"({{"segments":[{}],"device_traces":[[{}]]}})", segments,
                     fmt::join(events, ","));
}

/// The words of the text, on one line.
std::string prose(result<pool_whatif> const& answer) {
  auto text = written(answer, output_format::text);
  std::ranges::replace(text, '\n', ' ');
  return text;
}

class what_if : public ::testing::Test {
 protected:
  result<pool_whatif> ask(std::string_view file, whatif_options const& options = {},
                          std::optional<std::int64_t> capacity = {}) const {
    auto input = job_of(folder.write("t", file));
    input.capacity_bytes = capacity;
    return whatif(input, options);
  }

  pool_whatif pool_of(std::string_view file, whatif_options const& options = {},
                      std::optional<std::int64_t> capacity = {}) const {
    return ask(file, options, capacity).traces.at(0).pools.at(0);
  }

  scratch_folder folder;
  std::vector<std::pair<std::string, naive_allocator::rules>> const known{
      {"default", {}},
      {expandable, {.expandable = true}},
      {"max_split_size_mb:32", {.max_split = 32 * mib}},
      {"roundup_power2_divisions:4", {.divisions = 4}},
      {"max_split_size_mb:64,roundup_power2_divisions:8", {.max_split = 64 * mib, .divisions = 8}},
      {"expandable_segments:True,roundup_power2_divisions:2", {.expandable = true, .divisions = 2}},
  };
};

TEST_F(what_if, tells_the_recorded_setting_and_reproduces_it) {
  for (unsigned seed = 0; auto const& [setting, rules] : known) {
    naive_allocator device{rules};
    train(device, ++seed);
    auto const pool = pool_of(device.snapshot());
    EXPECT_EQ(pool.settings[0].setting, setting);
    EXPECT_EQ(pool.addresses_reproduced, 600) << setting;
    EXPECT_EQ(pool.peak_reserved_bytes, device.peak_reserved()) << setting;
    EXPECT_EQ(pool.recorded_reserved_bytes, device.peak_reserved()) << setting;
  }
}

TEST_F(what_if, recovers_the_start_of_a_wrapped_history) {
  for (unsigned seed = 10; auto const& [setting, rules] : known) {
    naive_allocator device{rules};
    train(device, ++seed, 250);
    auto const pool = pool_of(device.snapshot());
    EXPECT_EQ(pool.settings[0].setting, setting);
    EXPECT_EQ(pool.addresses_reproduced, 350) << setting;
    EXPECT_EQ(pool.peak_reserved_bytes, pool.recorded_reserved_bytes) << setting;
    EXPECT_EQ(pool.settings[0].start, replay_start::recorded);
    EXPECT_EQ(pool.settings.at(pool.baseline).start, replay_start::repacked);
  }
}

TEST_F(what_if, predicts_a_run_with_expandable_segments_from_one_without) {
  naive_allocator plain;
  naive_allocator mapped{{.expandable = true}};
  train(plain, 20);
  train(mapped, 20);
  ASSERT_NE(plain.peak_reserved(), mapped.peak_reserved());
  EXPECT_EQ(pool_of(plain.snapshot(), {{expandable}}).peak_reserved_bytes, mapped.peak_reserved());
}

TEST_F(what_if, releases_retries_and_fails_where_the_recorded_run_did) {
  for (unsigned seed = 30; auto [setting, rules] : known) {
    rules.capacity = 500 * mib;
    naive_allocator device{rules};
    train(device, ++seed, -1, false);
    auto const pool = pool_of(device.snapshot(), {{setting}});
    ASSERT_GT(pool.ooms, 0) << setting;
    EXPECT_EQ(pool.addresses_reproduced, pool.allocs) << setting;
    EXPECT_EQ(pool.limit_bytes, 500 * mib);
    EXPECT_EQ(pool.settings[0].fits, false) << setting;
    EXPECT_EQ(pool.settings[0].peak_reserved_bytes, device.peak_reserved()) << setting;
    EXPECT_GE(pool.settings[0].retries, pool.ooms) << setting;
  }
}

TEST_F(what_if, says_which_setting_reserves_least) {
  auto const answer = ask(fragmenting_run().snapshot());
  auto const& pool = answer.traces.at(0).pools.at(0);
  EXPECT_EQ(pool.peak_reserved_bytes, 400 * mib);
  EXPECT_EQ(pool.peak_allocated_bytes, 220 * mib);
  EXPECT_THAT(prose(answer),
              StartsWith("expandable_segments:True reserves least: 220.0 MiB, which is 180.0 MiB "
                         "(45.0%) less than the recorded setting (default). The replay reproduces "
                         "every recorded address;"));
  EXPECT_THAT(prose(ask(fragmenting_run().snapshot(), {{"roundup_power2_divisions:2"}})),
              HasSubstr("no real recording has confirmed the model of roundup_power2_divisions:2"));
}

TEST_F(what_if, says_whether_the_run_fits) {
  auto const file = fragmenting_run().snapshot();
  EXPECT_THAT(prose(ask(file, {}, 400 * mib)), StartsWith("The run fits in 400.0 MiB"));
  EXPECT_THAT(prose(ask(file, {}, 220 * mib)), HasSubstr("but does with expandable_segments:True"));
  EXPECT_THAT(prose(ask(file, {}, 219 * mib)), HasSubstr("its tensors alone need 220.0 MiB"));

  // Unsplit, the first segment goes back to the driver and nothing is in the way.
  auto const pool = pool_of(file, {{"max_split_size_mb:128"}}, 220 * mib);
  EXPECT_EQ(pool.settings.at(1).fits, true);
  EXPECT_EQ(pool.peak_reserved_bytes, 220 * mib);
  ASSERT_TRUE(pool.settings[0].failure);
  EXPECT_EQ(pool.settings[0].failure->requested_bytes, 200 * mib);
  EXPECT_EQ(pool.settings[0].failure->allocated_bytes, 20 * mib);
  EXPECT_EQ(pool.settings[0].failure->reserved_bytes, 200 * mib);
}

TEST_F(what_if, takes_the_limit_from_a_recorded_failure) {
  EXPECT_THAT(prose(ask(fragmenting_run(300 * mib).snapshot())),
              StartsWith("The run does not fit in the 300.0 MiB that it had with the recorded "
                         "setting (default), but does with expandable_segments:True."));
}

TEST_F(what_if, a_retry_completes_pending_frees) {
  auto const file =
      snapshot_of({event("alloc", 512, 30 * mib), event("free_requested", 512, 30 * mib),
                   event("alloc", 1024, 30 * mib), event("free_completed", 512, 30 * mib)});
  EXPECT_EQ(pool_of(file).peak_reserved_bytes, 60 * mib);
  auto const squeezed = pool_of(file, {}, 30 * mib).settings[0];
  EXPECT_EQ(squeezed.fits, true);
  EXPECT_EQ(squeezed.retries, 1);
}

TEST_F(what_if, a_private_pool_shares_nothing_and_is_never_released) {
  constexpr auto size = 30 * mib;
  constexpr auto graph = 64 * mib;
  auto const file = snapshot_of(
      {event("segment_alloc", graph, size), event("alloc", graph, size),
       event("free_completed", graph, size), event("segment_alloc", 2 * graph, size),
       event("alloc", 2 * graph, size)},
      fmt::format(R"({{"address":{},"total_size":{},"segment_pool_id":[0,1],"blocks":[]}})", graph,
                  size));
  EXPECT_EQ(pool_of(file).addresses_reproduced, 2);
  EXPECT_EQ(pool_of(file).peak_reserved_bytes, 2 * size);
  EXPECT_EQ(pool_of(file, {}, 2 * size - 1).settings[0].fits, false);
}

TEST_F(what_if, knows_the_padding_of_ascend) {
  auto const file =
      snapshot_of({event("segment_alloc", 64 * mib, 2 * mib), event("alloc", 64 * mib, 512),
                   event("alloc", 64 * mib + 1024, 512), event("alloc", 64 * mib + 2048, 100),
                   event("alloc", 64 * mib + 2560, 100)});
  EXPECT_EQ(pool_of(file).addresses_reproduced, 4);
}

TEST_F(what_if, a_stated_option_that_is_not_modelled_is_left_out_with_a_caveat) {
  auto const stating = [&](std::string_view text) {
    return pool_of(fmt::format(R"({{"allocator_settings":{{"PYTORCH_CUDA_ALLOC_CONF":"{}"}},)"
                               R"("segments":[],"device_traces":[[{},{}]]}})",
                               text, event("segment_alloc", 64 * mib, 2 * mib),
                               event("alloc", 64 * mib, 512)));
  };
  auto const harmless = stating("garbage_collection_threshold:0.8,max_split_size_mb:300");
  EXPECT_EQ(harmless.settings.at(0).setting, "max_split_size_mb:300");
  EXPECT_THAT(harmless.caveats, ::testing::IsEmpty());
  EXPECT_THAT(stating("large_segment_size_mb:40").caveats.at(0), HasSubstr("not modelled"));
  EXPECT_EQ(stating("::").source, setting_source::addresses);
}

TEST_F(what_if, a_late_start_claims_no_saving_beyond_what_the_run_wasted) {
  naive_allocator device;
  device.allocate(200 * mib);
  device.free(*device.allocate(400 * mib));
  device.forget_history();
  for (auto const size : {200, 300, 380}) device.free(*device.allocate(size * mib));
  auto const answer = ask(device.snapshot());
  EXPECT_EQ(conclude(answer).findings.at(0).kind, "within_margin");
  EXPECT_THAT(prose(answer), HasSubstr("the 20.00 MiB that it saves"));
}

TEST_F(what_if, a_profiler_trace_starts_from_its_counters) {
  auto const memory = [](int time, std::int64_t address, std::int64_t bytes, std::int64_t total) {
    return fmt::format(R"({{"ph":"i","name":"[memory]","pid":1,"tid":1,"ts":{},"args":{{)"
                       R"("Device Type":1,"Device Id":0,"Addr":{},"Bytes":{},)"
                       R"("Total Allocated":{},"Total Reserved":{}}}}})",
                       time, address, bytes * mib, total * mib, 500 * mib);
  };
  // Out of order: by time, the older block is freed first, and its segment serves again.
  auto const answer = ask(fmt::format(R"({{"traceEvents":[{},{}]}})", memory(2, 4096, 30, 130),
                                      memory(1, 512, -40, 100)));
  auto const& pool = answer.traces.at(0).pools.at(0);
  EXPECT_EQ(pool.peak_reserved_bytes, 140 * mib);
  EXPECT_EQ(pool.needed_bytes, 140 * mib);
  EXPECT_EQ(pool.source, setting_source::assumed);
  EXPECT_THAT(prose(answer), HasSubstr("reserves 140.0 MiB where the run reserved 500.0 MiB"));
}

TEST_F(what_if, says_plainly_what_a_file_lacks) {
  EXPECT_THAT(prose(whatif(job_of(data_path("xplane/mlp_steps.xplane.pb")))),
              StartsWith("This file cannot be replayed: it has no pool of PyTorch's"));
  EXPECT_THAT(prose(ask(snapshot_of({event("free_completed", 512, 512)}))),
              HasSubstr("the history holds no allocation"));
  EXPECT_THAT(prose(ask(snapshot_of({event("alloc", 512, std::int64_t{1} << 60)}))),
              HasSubstr("beyond any device"));
}

TEST_F(what_if, contradictory_files_still_add_up) {
  constexpr std::array actions{
      "alloc", "alloc", "free_requested", "free_completed", "segment_alloc", "segment_free", "oom"};
  std::mt19937_64 random{1};  // NOLINT(bugprone-random-generator-seed): repeatable
  auto const some = [&] { return static_cast<std::int64_t>(random() % 24) * (3 * mib + 100) / 2; };
  for (int round = 0; round < 60; ++round) {
    std::vector<std::string> events{event("alloc", some(), some())};
    while (events.size() < 60) events.push_back(event(actions[random() % 7], some(), some()));
    std::vector<std::string> segments;
    while (segments.size() < 4) {
      segments.push_back(
          fmt::format(R"({{"address":{},"total_size":{},"is_expandable":{},"blocks":[)"
                      R"({{"address":{},"size":{},"state":"active_allocated"}}]}})",
                      9 * some(), some(), random() % 2 == 0, some(), some()));
    }
    auto const file = snapshot_of(events, fmt::to_string(fmt::join(segments, ",")));
    for (auto const& outcome : pool_of(file, {}, 300 * mib).settings) {
      EXPECT_LE(outcome.peak_allocated_bytes, outcome.peak_reserved_bytes);
      EXPECT_TRUE(outcome.fits == false || outcome.peak_reserved_bytes <= 300 * mib);
    }
  }
}

TEST_F(what_if, a_job_is_judged_by_its_worst_rank) {
  naive_allocator steady;
  steady.allocate(300 * mib);
  folder.write("job/rank0.json", steady.snapshot());
  folder.write("job/rank1.json", fragmenting_run().snapshot());
  auto const answer = whatif(job_of(folder.path("job")));
  EXPECT_THAT(prose(answer), StartsWith("expandable_segments:True reserves least: 300.0 MiB on the "
                                        "fullest GPU, which is 100.0 MiB (25.0%) less"));

  auto const json = nlohmann::json::parse(written(answer, output_format::json));
  EXPECT_EQ(json["pools"][1]["rank"], 1);
  EXPECT_EQ(json["pools"][1]["addresses_reproduced"], 3);
  EXPECT_EQ(json["pools"][1]["settings"][1]["best"], true);
  EXPECT_THAT(written(answer, output_format::csv),
              HasSubstr(",1,complete,cuda:0,expandable_segments:True,false,true,partly,empty,"
                        "230686720,"));
}

TEST(allocator_settings, divisions_follow_the_size) {
  auto const chosen = parse_settings("roundup_power2_divisions:[64:8, 256:2, >:4]");
  EXPECT_EQ(chosen.block_size(1200), 1536);  // Too small to divide by 8.
  EXPECT_EQ(chosen.block_size(33 * mib), 36 * mib);
  EXPECT_EQ(chosen.block_size(129 * mib), 129 * mib);
  EXPECT_EQ(chosen.block_size(257 * mib), 384 * mib);
  EXPECT_EQ(chosen.block_size(513 * mib), 640 * mib);
  EXPECT_EQ(to_text(chosen), "roundup_power2_divisions:[64:8,128:0,256:2,>:4]");
  EXPECT_EQ(parse_settings(to_text(chosen)), chosen);
}

TEST(allocator_settings, refuses_what_pytorch_refuses_or_the_model_lacks) {
  for (auto const* text : {"expandable_segments", "expandable_segments:yes", "max_split_size_mb:19",
                           "max_split_size_mb:", "max_split_size_mb:99999999999999999999",
                           "roundup_power2_divisions:3", "roundup_power2_divisions:[3:2]",
                           "roundup_power2_divisions:[4:2", "backend:cudaMallocAsync",
                           "garbage_collection_threshold:0.8"}) {
    EXPECT_THROW(parse_settings(text), usage_error) << text;
  }
}

}  // namespace
}  // namespace memprof::test
