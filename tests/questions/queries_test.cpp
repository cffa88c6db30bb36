#include "tests/support/queries.hpp"

#include <gmock/gmock.h>

#include "tests/support/files.hpp"
#include "tests/support/xspace.hpp"

namespace memprof::test {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Pair;

constexpr auto older = "unknown (allocated before the trace)";

xstats counter(std::int64_t bytes) { return {{"bytes_allocated", bytes}}; }
time_point at_ns(std::int64_t time) { return {time_point::clock::file_ns, time}; }

class queries : public ::testing::Test {
 protected:
  job job_with(std::vector<xevent> events) const {
    return job_of(folder.write("t.xplane.pb", xspace({{std::move(events)}})));
  }
  trace_result<pool_summary> summary(std::vector<xevent> events) const {
    return analyze(job_with(std::move(events))).traces.at(0);
  }

  /// Levels 50, 150, 350, 300, 200, 500, 200.
  job story() const {
    return job_with({alloc(10, 1, 100, "a"), alloc(20, 2, 200, "b"), dealloc(30, 9, 50),
                     dealloc(40, 1, 100), alloc(50, 1, 300, "a"), dealloc(60, 1, 300)});
  }

  static auto samples_of(job const& input, std::size_t count) {
    std::vector<std::pair<std::int64_t, std::int64_t>> points;
    auto const answer = timeline(input, {count});
    for (auto const& point : answer.traces.at(0).pools.at(0).samples) {
      points.emplace_back(point.time_ns, point.bytes);
    }
    return points;
  }

  job story_within(time_window window) const {
    auto input = story();
    input.window = window;
    return input;
  }

  std::vector<std::int64_t> block_sizes(blocks_options const& options,
                                        time_window window = {}) const {
    std::vector<std::int64_t> sizes;
    auto const answer = blocks(story_within(window), options);
    for (auto const& each : answer.traces.at(0).pools.at(0).listed.blocks) {
      sizes.push_back(each.bytes);
    }
    return sizes;
  }

  scratch_folder folder;
};

TEST_F(queries, an_allocation_at_an_open_address_closes_the_older_block) {
  auto const trace = summary({alloc(1, 1, 100), alloc(2, 1, 30), dealloc(3, 1, 30)});
  EXPECT_EQ(levels_of(trace.pools.at(0)), (levels{0, 100, 0}));
  EXPECT_EQ(problems_of(trace), (problems{{"lost_free", 1}}));
}

TEST_F(queries, a_free_subtracts_its_blocks_size_and_a_second_free_nothing) {
  auto const trace = summary({alloc(1, 1, 100), dealloc(2, 1, 64), dealloc(3, 1, 100)});
  EXPECT_EQ(levels_of(trace.pools.at(0)), (levels{0, 100, 0}));
  EXPECT_EQ(problems_of(trace), (problems{{"free_size_mismatch", 1}, {"stray_free", 1}}));
}

TEST_F(queries, the_first_counter_gives_the_start_and_later_ones_are_checked) {
  auto const trace =
      summary({alloc(1, 1, 100, "a", counter(1100)), alloc(2, 2, 10, "b", counter(1500))});
  EXPECT_EQ(levels_of(trace.pools.at(0)), (levels{1000, 1110, 1110}));
  EXPECT_EQ(trace.pools.at(0).counter_peak_bytes, 1500);
  EXPECT_EQ(rows_of(trace.pools.at(0).at_peak), (rows{{older, 1000}, {"a", 100}, {"b", 10}}));
  EXPECT_EQ(problems_of(trace), (problems{{"counter_mismatch", 1}}));
}

TEST_F(queries, bytes_of_unknown_origin_never_go_negative) {
  auto const trace = summary({alloc(1, 1, 100, "a", counter(100)), dealloc(2, 2, 70, counter(30))});
  EXPECT_EQ(levels_of(trace.pools.at(0)), (levels{70, 170, 100}));
  EXPECT_EQ(problems_of(trace), (problems{{"allocated_before_trace", 1}, {"start_raised", 1}}));
}

TEST_F(queries, a_peak_above_the_capacity_is_flagged) {
  xstats const full{{"bytes_allocated", 100}, {"bytes_available", 0}};
  EXPECT_TRUE(problems_of(summary({alloc(1, 1, 100, "", full), alloc(2, 2, 100, "", full)}))
                  .contains("peak_above_capacity"));
}

TEST_F(queries, the_first_of_equal_peaks_counts_and_ties_break_by_text) {
  auto const trace = summary(
      {alloc(1, 1, 50, "z"), alloc(2, 2, 50, "y"), dealloc(3, 2, 50), alloc(4, 2, 50, "late")});
  EXPECT_EQ(rows_of(trace.pools.at(0).at_peak), (rows{{"y", 50}, {"z", 50}}));
}

TEST_F(queries, top_sums_the_rest_but_keeps_unknown_bytes_apart) {
  auto const input = job_with(
      {alloc(1, 1, 30, "a"), alloc(2, 2, 20, "b"), alloc(3, 3, 10, "c"), dealloc(4, 9, 5)});
  EXPECT_EQ(rows_of(analyze(input, {.rows = {.top = 1}}).traces.at(0).pools.at(0).at_peak),
            (rows{{"a", 30}, {older, 5}, {"other (2 more)", 30}}));
}

TEST_F(queries, live_at_each_kind_of_moment) {
  using moment = live_options::moment;
  auto const at = [&](moment when, std::int64_t time = 0) {
    return rows_of(live(story(), {when, at_ns(time)}).traces.at(0).pools.at(0).sites);
  };
  EXPECT_EQ(at(moment::peak), (rows{{"a", 300}, {"b", 200}}));
  EXPECT_EQ(at(moment::end), (rows{{"b", 200}}));
  EXPECT_EQ(at(moment::time, 9), (rows{{older, 50}}));
  EXPECT_EQ(at(moment::time, 10), (rows{{"a", 100}, {older, 50}}));
  EXPECT_EQ(at(moment::time, INT64_MAX), at(moment::end));
  EXPECT_THAT(live(story(), {moment::oom}).traces.at(0).remark, HasSubstr("no failed allocation"));
}

TEST_F(queries, live_blocks_know_when_they_will_be_freed) {
  auto const answer = live(story(), {.list_blocks = true});
  auto const& listed = answer.traces.at(0).pools.at(0).listed->blocks;
  ASSERT_EQ(listed.size(), 2U);
  EXPECT_EQ(listed[0].site, "a");
  EXPECT_EQ(listed[0].free_time_ns, 60);
  EXPECT_EQ(listed[1].fate, block_fate::still_live);
}

TEST_F(queries, the_timeline_keeps_each_boxs_maximum) {
  EXPECT_THAT(samples_of(story(), 2), ElementsAre(Pair(20, 350), Pair(50, 500)));
  EXPECT_EQ(samples_of(story(), 0).size(), 6U);
}

TEST_F(queries, the_timeline_shows_a_start_that_is_the_peak) {
  auto const input = job_with({dealloc(1, 1, 100), alloc(2, 1, 10)});
  EXPECT_THAT(samples_of(input, 0), ElementsAre(Pair(1, 100), Pair(1, 0), Pair(2, 10)));
  EXPECT_THAT(samples_of(input, 2), ElementsAre(Pair(1, 100), Pair(2, 10)));
}

TEST_F(queries, blocks_are_filtered_and_sorted) {
  EXPECT_THAT(block_sizes({}), ElementsAre(300, 200, 100, 50));
  EXPECT_THAT(block_sizes({.sort = blocks_options::order::time}), ElementsAre(50, 100, 200, 300));
  EXPECT_THAT(block_sizes({.sort = blocks_options::order::lifetime, .top = 2}),
              ElementsAre(200, 100));
  EXPECT_THAT(block_sizes({.min_bytes = 100, .max_bytes = 200}), ElementsAre(200, 100));
  EXPECT_THAT(block_sizes({.name = "b"}, {at_ns(35), at_ns(45)}), ElementsAre(200));
  EXPECT_THAT(block_sizes({}, {at_ns(35), at_ns(45)}), ElementsAre(200, 100));
}

TEST_F(queries, sites_charge_a_free_to_the_site_that_allocated) {
  auto const nets = [&](time_window window) {
    rows found;
    auto const answer = sites(story_within(window));
    for (auto const& row : answer.traces.at(0).pools.at(0).sites) {
      found.emplace_back(row.site, row.net_bytes());
    }
    return found;
  };
  EXPECT_EQ(nets({}), (rows{{"b", 200}, {"a", 0}, {older, -50}}));
  EXPECT_EQ(nets({at_ns(40), at_ns(50)}), (rows{{"a", 200}}));
}

TEST_F(queries, pools_are_chosen_by_name_or_glob) {
  auto input = job_with({alloc(1, 1, 1, "", {{"allocator_name", "GPU_1"}}),
                         alloc(2, 1, 2, "", {{"allocator_name", "cpu"}})});
  input.pools = {"GPU_*"};
  EXPECT_EQ(analyze(input).traces.at(0).pools.size(), 1U);
  input.pools = {"tpu"};
  EXPECT_THAT([&] { analyze(input); },
              ::testing::ThrowsMessage<usage_error>(HasSubstr("GPU_1, cpu")));
}

TEST_F(queries, a_folder_reports_failed_traces_and_passes_over_other_files) {
  folder.write("job/b/renamed", gzip(xspace({{{alloc(1, 1, 7)}}})));
  folder.write("job/a.xplane.pb", "");
  folder.write("job/._a.xplane.pb", "fork");
  folder.write("job/train.log", "\nstep 1 loss 2.3\n");
  auto const traces = analyze(job_of(folder.path("job"))).traces;
  ASSERT_EQ(traces.size(), 2U);
  EXPECT_THAT(traces[0].error, HasSubstr("a.xplane.pb: empty"));
  EXPECT_EQ(traces[1].pools.at(0).peak_bytes, 7);
}

TEST_F(queries, each_unreadable_file_has_its_cause) {
  auto const error_of = [&](std::string_view bytes) {
    return analyze_file(folder.write("f", bytes)).error;
  };
  auto const squeezed = gzip(contents_of(data_path("xplane/threads.xplane.pb")));
  EXPECT_THAT(error_of("hello"), HasSubstr("f: not recognised"));
  EXPECT_THAT(error_of("version https://git-lfs.github.com/spec/v1\n"),
              HasSubstr("Git LFS pointer"));
  EXPECT_THAT(error_of(squeezed.substr(0, squeezed.size() / 2)), HasSubstr("truncated"));
  EXPECT_THAT(analyze_file(folder.path("absent")).error, HasSubstr("No such file"));
}

TEST(determinism, threads_and_chunks_change_no_output) {
  auto input = job_of(data_path("xplane"));
  auto const outputs = [&] {
    return written(analyze(input), output_format::json) +
           written(analyze(input), output_format::text) +
           written(sites(input), output_format::csv) +
           written(timeline(input, {50}), output_format::json);
  };
  auto const expected = outputs();
  input.threads = 3;
  input.chunk_events = 31;
  EXPECT_TRUE(outputs() == expected);
}

TEST(units, sizes_and_times_are_exact) {
  EXPECT_EQ(parse_size("4096"), 4096);
  EXPECT_EQ(parse_size("1.5GiB"), 1'610'612'736);
  EXPECT_EQ(parse_size("0.1 gb"), 100'000'000);
  EXPECT_EQ(parse_time("12.345ms").value, 12'345'000'000);
  EXPECT_EQ(parse_time("1790000000000000001").value, 1'790'000'000'000'000'001);
  for (auto const* bad : {"", ".", "-1", "1x", "1e3", "9999999999TB"}) {
    EXPECT_THROW(parse_size(bad), usage_error) << bad;
  }
  EXPECT_THROW(parse_time("1.5"), usage_error);
}

}  // namespace
}  // namespace memprof::test
