#include <fmt/format.h>
#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "job/files/path_ranks.hpp"
#include "memprof/modules.hpp"
#include "tests/support/files.hpp"
#include "tests/support/queries.hpp"
#include "tests/support/xspace.hpp"

namespace memprof::test {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::ThrowsMessage;

using summaries = result<pool_summary>;

class folder_job : public ::testing::Test {
 protected:
  /// `blocks` blocks of `bytes` each, all live at the end.
  std::string add(std::string_view name, std::int64_t bytes, std::int64_t blocks = 1,
                  std::int64_t start_ns = 0) const {
    xline line{.events = {}, .timestamp_ns = start_ns};
    for (std::int64_t i = 1; i <= blocks; ++i)
      line.events.push_back(alloc(i, i, bytes, fmt::format("op{}", i)));
    return traces.write(name, xspace({line}));
  }

  job whole() {
    auto input = job_of(traces.path());
    input.on_note = [this](std::string_view note) { notes.emplace_back(note); };
    return input;
  }

  static std::vector<std::int64_t> ranks_of(summaries const& answer) {
    std::vector<std::int64_t> ranks;
    ranks.reserve(answer.traces.size());
    for (auto const& trace : answer.traces) ranks.push_back(trace.rank.value_or(-1));
    return ranks;
  }

  std::string save_shard(std::size_t index, std::size_t count, std::string const& by = "site") {
    auto input = whole();
    input.part = {index, count};
    return results.write(fmt::format("{}_of_{}.json", index, count),
                         written(analyze(input, {{by}}), output_format::json));
  }

  summaries merged(std::vector<std::string> paths) {
    auto input = whole();
    input.paths = std::move(paths);
    return merge(input);
  }

  scratch_folder traces;
  scratch_folder results;
  std::vector<std::string> notes;
};

TEST(path_ranks, are_found_in_the_usual_spellings) {
  jobs::path_ranks const rank_of{""};
  for (auto const* path :
       {"rank7.pickle", "job/RANK_007/snapshot.pkl", "rank=7,step=3.json", "global-rank-7.gz",
        "globalrank7", "rank3/iteration_10/rank7_memory_snapshot.pickle",
        "rank7_local_rank1.pickle", "step_5_rank7", "step_rank7", "rank7/lora_rank8.pickle"}) {
    EXPECT_EQ(rank_of(path), 7) << path;
  }
  for (auto const* path : {"snapshot7.pickle", "frank7/a.pickle", "ranking7", "lora_rank8/a.pickle",
                           "rank20261225.json", "rank"}) {
    EXPECT_EQ(rank_of(path), std::nullopt) << path;
  }
  EXPECT_EQ(jobs::path_ranks{"w-(\\d+)"}("w-1/rank2/t1v-w-13.xplane.pb"), 13);
  EXPECT_THROW(jobs::path_ranks{"w-\\d+"}, usage_error);
  EXPECT_THROW(jobs::path_ranks{"w-("}, usage_error);
}

TEST(ranges, are_parsed_strictly) {
  auto const ranges = parse_ranges("3,8-15");
  EXPECT_TRUE(contains(ranges, 3) && contains(ranges, 8) && contains(ranges, 15));
  EXPECT_FALSE(contains(ranges, 4) || contains(ranges, 16));
  for (auto const* text : {"", "3,", "-1", "5-2", "3 4", "1-", "99999999999999999999"}) {
    EXPECT_THROW(parse_ranges(text), usage_error) << text;
  }
}

TEST_F(folder_job, metadata_outranks_the_path_wherever_it_is_in_the_file) {
  constexpr auto events =
      R"("traceEvents": [{"ph": "i", "name": "[memory]", "ts": 1, "args": {"Device Type": 1, "Device Id": 0, "Addr": 8, "Bytes": 512}}])";
  traces.write("rank0.json",
               fmt::format(R"({{"distributedInfo": {{"rank": 2, "world_size": 5}}, {}}})", events));
  traces.write("rank1.json", fmt::format(R"({{{}, "distributedInfo": {{"rank": 3}}}})", events));
  traces.write("rank4.json", fmt::format("{{{}}}", events));
  auto input = whole();
  EXPECT_THAT(ranks_of(analyze(input)), ElementsAre(2, 3, 4));
  EXPECT_THAT(analyze(input).missing_ranks, ElementsAre(0, 1));
  input.ranks.listed = parse_ranges("1-3");
  EXPECT_THAT(ranks_of(analyze(input)), ElementsAre(2, 3));
  EXPECT_THAT(analyze(input).missing_ranks, ElementsAre(1));
  input.ranks.listed = parse_ranges("0");
  EXPECT_THAT([&] { analyze(input); }, ThrowsMessage<usage_error>(HasSubstr("there are: 2-4")));
}

TEST_F(folder_job, a_failed_rank_is_not_a_missing_one) {
  add("plugins/profile/run/rank0.xplane.pb", 100);
  EXPECT_THAT(analyze(whole()).missing_ranks, ElementsAre());
  traces.write("rank2.xplane.pb", "");
  traces.write("train.log", "loss 2.3");
  traces.write("config.json", "{}");
  auto input = whole();
  EXPECT_THAT(analyze(input).missing_ranks, ElementsAre(1));
  EXPECT_THAT(notes, ElementsAre("passed over 2 files that are not traces"));
  input.world_size = 4;
  EXPECT_THAT(analyze(input).missing_ranks, ElementsAre(1, 3));
}

TEST_F(folder_job, ranks_are_compared_by_their_latest_dumps) {
  constexpr std::int64_t epoch = 1'700'000'000'000'000'000;
  add("step9/rank0.xplane.pb", 900);
  add("step10/rank0.xplane.pb", 100);
  auto const latest_by_clock = add("a/rank1.xplane.pb", 200, 1, epoch + 5000);
  add("b/rank1.xplane.pb", 800, 1, epoch);
  auto input = whole();
  std::vector<std::int64_t> places;
  for (auto const& trace : analyze(input).traces) {
    places.push_back(trace.dump);
    EXPECT_EQ(trace.is_latest, trace.dump == 1);
  }
  EXPECT_THAT(places, ElementsAre(1, 0, 1, 0));
  input.ranks.worst = true;
  auto const worst = live(input);
  ASSERT_EQ(worst.traces.size(), 1U);
  EXPECT_EQ(worst.traces.front().path, latest_by_clock);

  input.ranks = {parse_ranges("0")};
  EXPECT_THAT(written(analyze(input), output_format::text),
              ::testing::ContainsRegex("oldest first.*step9.*-800 B.*step10"));
}

TEST_F(folder_job, five_hundred_ranks_fit_a_screen) {
  for (int rank = 0; rank < 512; ++rank) {
    auto const name = fmt::format("node{}/rank{}.xplane.pb", rank / 8, rank);
    if (rank >= 100 && rank < 140) {
      traces.write(name, "");
    } else if (rank != 7) {
      add(name, rank == 333 ? 4096 : 1024 + rank % 3, 12);
    }
  }
  auto input = whole();
  input.capacity_bytes = 64 << 10;
  auto const text = written(analyze(input), output_format::text);
  EXPECT_LE(std::ranges::count(text, '\n'), 40) << text;
  EXPECT_THAT(text, AllOf(HasSubstr("511 traces of 511 ranks"),
                          ::testing::ContainsRegex("file\n +333 +gpu +48.00 KiB .* 16.00 KiB"),
                          HasSubstr("Could not be read: ranks 100-139"),
                          HasSubstr("No trace of rank 7"), Not(HasSubstr("OUT OF MEMORY"))));
}

TEST_F(folder_job, threads_change_nothing_and_progress_reaches_the_end) {
  for (int rank = 0; rank < 9; ++rank)
    add(fmt::format("rank{}.xplane.pb", rank), 64, 1 + 300 * rank);
  auto input = whole();
  progress last;
  input.on_progress = [&](progress const& state) { last = state; };
  auto const expected = written(analyze(input), output_format::json);
  EXPECT_EQ(last.traces_done, 9U);
  EXPECT_EQ(last.bytes_read, last.total_bytes);
  for (std::size_t const threads : {1U, 3U, 16U}) {
    input.threads = threads;
    EXPECT_EQ(written(analyze(input), output_format::json), expected);
  }
  EXPECT_EQ(progress_line({1 << 30, 4ULL << 30, 3, 12}, 30),
            "[###           ] 1.00 GiB of 4.00 GiB, 34.13 MiB/s, 3/12, 1:31 left");
}

TEST_F(folder_job, shards_are_balanced_by_bytes_and_merge_into_the_whole) {
  add("rank0.xplane.pb", 8, 600);
  for (int rank = 2; rank < 14; ++rank) add(fmt::format("rank{}.xplane.pb", rank), 8, 100);
  std::vector<std::size_t> sizes(3);
  for (std::size_t index = 0; index < 3; ++index)
    sizes[index] = merged({save_shard(index, 3)}).traces.size();
  EXPECT_THAT(sizes, ElementsAre(1, 6, 6));

  results.write("slurm-1.out", "done");
  auto joined = merged({results.path()});
  EXPECT_THAT(joined.missing_ranks, ElementsAre(1));
  EXPECT_EQ(missing_shards_text(joined), "");
  joined.shards.reset();
  EXPECT_EQ(written(joined, output_format::json), written(analyze(whole()), output_format::json));
}

TEST_F(folder_job, merge_notices_missing_repeated_and_foreign_shards) {
  for (int rank = 0; rank < 3; ++rank) add(fmt::format("rank{}.xplane.pb", rank), 8);
  auto const first = save_shard(0, 4);
  auto const without_traces = save_shard(3, 4);
  auto const again = results.write("again.json", contents_of(first));
  auto const part = merged({first, again, without_traces});
  EXPECT_EQ(part.traces.size(), 1U);
  EXPECT_THAT(missing_shards_text(part), HasSubstr("of 4 shards, missing 1-2"));
  EXPECT_THAT(notes, ElementsAre(HasSubstr("shard 0/4 is repeated")));
  auto const half = results.write("half.json", written(part, output_format::json));
  EXPECT_EQ(missing_shards_text(merged({half, save_shard(1, 4), save_shard(2, 4)})), "");

  auto const refusal = [&](std::string const& other, std::string_view cause) {
    EXPECT_THAT([&] { merged({again, other}); }, ThrowsMessage<input_error>(HasSubstr(cause)));
  };
  refusal(save_shard(1, 2), "different jobs");
  refusal(save_shard(1, 4, "op"), "different options");
  add("rank0.xplane.pb", 9);
  refusal(save_shard(0, 4), "say different things");
}

TEST_F(folder_job, a_saved_result_of_every_format_loses_nothing) {
  auto const original = analyze(job_of(data_path("")));
  ASSERT_GT(original.traces.size(), 30U);
  auto const json = written(original, output_format::json);
  auto const pretty = "\xEF\xBB\xBF" + nlohmann::json::parse(json).dump(2);
  auto const loaded = merged({results.write("all.json.gz", gzip(pretty))});
  EXPECT_EQ(written(loaded, output_format::json), json);
  std::ostringstream before;
  std::ostringstream after;
  write(before, original, output_format::text, true);
  write(after, loaded, output_format::text, true);
  EXPECT_EQ(after.str(), before.str());
}

TEST_F(folder_job, a_result_saved_with_schema_1_still_opens) {
  auto const loaded = merged({data_path("results/schema1.json.gz")});
  ASSERT_EQ(loaded.traces.size(), 3U);
  auto const& pool = loaded.traces.back().pools.at(0);
  EXPECT_EQ(pool.peak_bytes, 658944);
  EXPECT_EQ(std::ranges::max(pool.timeline), pool.peak_bytes);
  EXPECT_TRUE(adds_up(pool));
}

TEST_F(folder_job, plans_are_saved_too_and_no_value_of_the_wrong_type_gets_in) {
  auto answer = analyze(job_of(data_path("xplane/mlp_steps.xplane.pb")), {{.top = 1}});
  auto& pool = answer.traces.at(0).pools.at(0);
  pool.peak_plans = {
      modules(job_of(data_path("hlo/steps.xplane.pb.gz")), {{.top = 2}}).traces.at(0).pools.at(0)};
  pool.peak_modules = {pool.peak_plans.front().name};
  pool.timeline.resize(2);
  auto const text = written(answer, output_format::json);
  EXPECT_EQ(written(merged({results.write("good.json", text)}), output_format::json), text);

  EXPECT_THAT(merged({results.write("two.json", text + text)}).traces.at(0).error,
              HasSubstr("joined"));

  auto const whole_result = nlohmann::json::parse(text);
  auto const leaves = whole_result.flatten();
  ASSERT_TRUE(leaves.contains("/traces/0/pools/0/peak_plans/0/blocks/0/bytes"));
  for (auto const& leaf : leaves.items()) {
    if (leaf.key().starts_with("/findings") || leaf.key().starts_with("/advice"))
      continue;  // Worked out anew.
    auto damaged = whole_result;
    damaged[nlohmann::json::json_pointer{leaf.key()}] =
        leaf.value().is_boolean() ? nlohmann::json("yes") : nlohmann::json(true);
    EXPECT_THAT(merged({results.write("bad.json", damaged.dump())}).traces.at(0).error,
                HasSubstr("damaged"))
        << leaf.key();
  }
}

TEST_F(folder_job, a_damaged_result_is_a_failure_with_its_cause) {
  add("rank0.xplane.pb", 777);
  auto const whole_text = contents_of(save_shard(0, 1));
  auto const error_of = [&](std::string const& text) {
    return merged({results.write("bad.json", text)}).traces.at(0).error;
  };
  for (std::size_t length = 0; length + 1 < whole_text.size(); length += 7) {
    EXPECT_THAT(error_of(whole_text.substr(0, length)), HasSubstr("bad.json: ")) << length;
  }
  auto const changed = [&](std::string_view from, std::string_view to) {
    return std::string{whole_text}.replace(whole_text.find(from), from.size(), to);
  };
  EXPECT_THAT(error_of(changed(R"("bytes":777)", R"("bytes":776)")), HasSubstr("`at_peak`"));
  EXPECT_THAT(error_of(changed(R"("schema":1)", R"("schema":2)")), HasSubstr("later version"));
  EXPECT_THAT(error_of(written(live(whole()), output_format::json)), HasSubstr("another command"));
  EXPECT_THAT(analyze_file(results.write("r.json", whole_text)).error, HasSubstr("merge"));
}

}  // namespace
}  // namespace memprof::test
