#include <gmock/gmock.h>

#include <random>

#include "questions/compare/check/verdicts.hpp"
#include "questions/compare/diff/changes.hpp"
#include "questions/compare/pairing.hpp"
#include "tests/support/queries.hpp"
#include "tests/support/summaries.hpp"

namespace memprof::test {
namespace {

using questions::summaries;
using testing::ElementsAre;
using testing::Field;
using testing::HasSubstr;
using testing::IsEmpty;

rows changes(std::vector<site_row> const& before, std::vector<site_row> const& after,
             std::size_t top = 0) {
  rows found;
  for (auto const& row : questions::changed_sites(before, after, top)) {
    found.emplace_back(row.site, row.delta_bytes());
  }
  return found;
}

TEST(diff, follows_moved_folders_and_shifted_lines) {
  EXPECT_EQ(changes({held("/a/m.py:10 f", 1), held("/a/m.py:20 f", 2),
                     held("C:\\a\\t.py:5 g > lib/x.py:9 h", 7)},
                    {held("/b c/m.py:20 f", 1), held("/b c/m.py:30 f", 5),
                     held("/b c/t.py:6 g > lib/x.py:11 h", 7)}),
            (rows{{"/b c/m.py:30 f", 3}}));
}

TEST(diff, finds_the_line_that_was_added_or_removed) {
  std::vector const three{held("m.py:10 f", 8), held("m.py:12 f", 3), held("m.py:20 f", 5)};
  std::vector const four{held("m.py:14 f", 8), held("m.py:16 f", 90), held("m.py:17 f", 3),
                         held("m.py:25 f", 5)};
  EXPECT_EQ(changes(three, four), (rows{{"m.py:16 f", 90}}));
  EXPECT_EQ(changes(four, three), (rows{{"m.py:16 f", -90}}));
  EXPECT_EQ(changes(three, {held("m.py:10 f", 8), held("m.py:20 f", 5), held("m.py:31 f", 4)}),
            (rows{{"m.py:31 f", 4}, {"m.py:12 f", -3}}));
}

TEST(diff, keeps_files_of_one_name_apart_and_follows_a_renamed_one) {
  EXPECT_EQ(
      changes(
          {held("/a/enc/m.py:1 f", 10), held("/a/dec/m.py:9 f", 20), held("/a/v1.py:3 main", 4)},
          {held("/b/enc/m.py:9 f", 20), held("/b/dec/m.py:1 f", 11), held("/b/v2.py:4 main", 4)}),
      (rows{{"/b/enc/m.py:9 f", 10}, {"/b/dec/m.py:1 f", -9}}));
}

TEST(diff, paths_pair_as_if_every_two_were_tried_from_the_most_alike_down) {
  for (std::uint32_t seed = 0; seed < 300; ++seed) {
    std::mt19937 random{seed};
    std::vector<std::string> paths(random() % 20);
    std::array<questions::path_set, 2> sides;
    for (auto& path : paths) {
      for (auto length = random() % 6; length > 0; --length) path += "ab/"[random() % 3];
      sides.at(random() % 2).insert(path);
    }
    std::set<std::tuple<bool, std::ptrdiff_t, std::string_view, std::string_view>> candidates;
    for (auto const from : sides[0]) {
      for (auto const to : sides[1]) {
        auto const differs =
            std::ranges::mismatch(from.rbegin(), from.rend(), to.rbegin(), to.rend());
        candidates.emplace(from != to, from.rbegin() - differs.in1, from, to);
      }
    }
    questions::path_map expected;
    for (auto left = sides[1]; auto const& [differs, likeness, from, to] : candidates) {
      if (!expected.contains(from) && left.erase(to) > 0) expected[from] = to;
    }
    EXPECT_EQ(questions::pair_by_ending(sides[0], sides[1]), expected) << seed;
  }
}

TEST(diff, operators_pair_by_their_whole_text_and_the_rest_is_summed) {
  EXPECT_EQ(changes({held("layer_0/MatMul", 9), held("x:0 in f", 2)},
                    {held("layer_1/MatMul", 8), held("x:1 in f", 3)}, 2),
            (rows{{"layer_0/MatMul", -9}, {"layer_1/MatMul", 8}, {"other (2 more)", 1}}));
}

summaries one_file(std::vector<pool_summary> pools) {
  return {{}, {trace_of(std::nullopt, std::move(pools))}};
}

rows deltas(summaries const& before, summaries const& after) {
  rows found;
  for (auto const& pool : questions::compare_runs(before, after, 0).pools) {
    found.emplace_back(pool.origin().name, pool.peak_delta_bytes());
  }
  return found;
}

TEST(diff, pairs_pools_whatever_their_device_or_program_id) {
  EXPECT_EQ(deltas(one_file({pool_of("cpu", {held("f", 100)}), pool_of("cuda:3", {held("f", 10)})}),
                   one_file({pool_of("cuda:0", {held("f", 12)})})),
            (rows{{"cuda:0", 2}, {"cpu", -100}}));
  auto const plan = [](std::string const& module, std::string const& space, std::int64_t bytes) {
    auto pool = pool_of(module + space, {held("f", bytes)});
    pool.plan_of = module;
    return pool;
  };
  EXPECT_EQ(deltas(one_file({plan("jit_f1(8)", "", 10), plan("jit_f1(9)", "", 50),
                             plan("jit_f2(3)", " space 5", 7)}),
                   one_file({plan("jit_f1(10)", "", 52), plan("jit_f1(9)", "", 11),
                             plan("jit_f2(4)", " space 5", 10)})),
            (rows{{"jit_f2(4) space 5", 3}, {"jit_f1(10)", 2}, {"jit_f1(9)", 1}}));
}

TEST(diff, pairs_the_traces_of_jobs_by_rank) {
  auto const answer =
      questions::compare_runs(job_holding({{held("f", 10)}, {held("f", 20)}, {held("f", 30)}}),
                              job_holding({{held("f", 10)}, {held("f", 25)}}), 0);
  ASSERT_EQ(answer.pools.size(), 2U);
  EXPECT_EQ(answer.pools[0].origin().rank, 1);
  EXPECT_EQ(answer.pools[0].peak_delta_bytes(), 5);
  EXPECT_THAT(written(answer, output_format::text),
              HasSubstr("No counterpart on the other side: rank 2 (old)"));
}

check_result gate(summaries run, std::optional<summaries> baseline,
                  std::string_view increase = "0") {
  check_options options{.max_increase = parse_margin(increase)};
  if (!baseline) options.max_peak_bytes = 1000;
  return questions::check_peaks(std::move(run), std::move(baseline), options, {}, false);
}

TEST(check, the_limit_is_exact) {
  auto const baseline = job_holding({{held("f", 1000)}});
  for (auto const* increase : {"2.5%", "25"}) {
    EXPECT_EQ(gate(job_holding({{held("f", 1025)}}), baseline, increase).verdict,
              check_verdict::passed);
    EXPECT_EQ(gate(job_holding({{held("f", 1026)}}), baseline, increase).verdict,
              check_verdict::failed);
  }
  EXPECT_EQ(gate(baseline, baseline, "900000000000%").verdict, check_verdict::passed);
  for (auto const* text : {"", "%", "0.02", "-1%", "2k%", "two"}) {
    EXPECT_THROW(parse_margin(text), usage_error) << text;
  }
}

TEST(check, blames_the_rise_although_a_fall_is_larger) {
  auto const answer =
      gate(job_holding({{held("b", 70), held("c", 60)}}), job_holding({{held("a", 100)}}));
  EXPECT_THAT(written(answer, output_format::text), HasSubstr("The largest rise is at b (+70 B)"));
}

TEST(check, ignores_reserved_bytes_and_host_pools) {
  auto const before =
      one_file({pool_of("cpu", {held("f", 80)}), pool_of("cuda:0", {held("f", 500)})});
  auto after = one_file({pool_of("cpu", {held("f", 160)}), pool_of("cuda:0", {held("f", 500)})});
  after.traces[0].pools[1].peak_reserved_bytes = 9000;
  EXPECT_EQ(gate(after, before).verdict, check_verdict::passed);
}

TEST(check, each_rank_has_its_own_baseline_and_every_dump_counts) {
  EXPECT_EQ(gate(job_holding({{held("f", 900)}, {held("f", 600)}}),
                 job_holding({{held("f", 900)}, {held("f", 500)}}))
                .verdict,
            check_verdict::failed);
  auto dumps = job_holding({{held("f", 1001)}, {held("f", 10)}});
  dumps.traces[0].is_latest = false;
  dumps.traces[1].rank = 0;
  EXPECT_EQ(gate(dumps, {}).verdict, check_verdict::failed);
  EXPECT_EQ(gate(dumps, job_holding({{held("f", 10)}})).verdict, check_verdict::failed);
}

TEST(check, never_passes_with_a_gap_on_either_side) {
  auto const whole = job_holding({{held("f", 10)}, {held("f", 10)}});
  EXPECT_EQ(gate(whole, whole).verdict, check_verdict::passed);
  EXPECT_THAT(gate(whole, whole).caveats, IsEmpty());
  using enum caveat_kind;
  std::vector<std::pair<caveat_kind, void (*)(summaries&)>> const gaps{
      {unreadable, [](summaries& job) { job.traces[1].status = trace_status::failed; }},
      {partial, [](summaries& job) { job.traces[1].status = trace_status::partial; }},
      {missing_ranks, [](summaries& job) { job.missing_ranks = {2}; }},
      {missing_shards, [](summaries& job) { job.shards = {"", 2, {0}}; }},
      {nothing_recorded, [](summaries& job) { job.traces[1].pools.clear(); }},
      {final_state_only,
       [](summaries& job) {
         job.traces[1].pools[0].allocs = 0;
         job.traces[1].problems = {{"no_history", "", 1}};
       }},
      {unpaired, [](summaries& job) { job.traces.pop_back(); }},
      {different_sizes, [](summaries& job) { job.traces[1].pools[0].sizes_are_requested = true; }},
  };
  for (auto const& [kind, damage] : gaps) {
    auto damaged = whole;
    damage(damaged);
    for (auto const& answer : {gate(damaged, whole), gate(whole, damaged)}) {
      EXPECT_EQ(answer.verdict, check_verdict::inconclusive);
      EXPECT_EQ(answer.caveats.at(0).kind, kind);
    }
  }
}

TEST(check, a_run_that_left_the_gpu_does_not_pass) {
  auto const answer = gate(one_file({pool_of("cpu", {held("f", 10)})}),
                           one_file({pool_of("cuda:0", {held("f", 10)})}), "1MiB");
  EXPECT_EQ(answer.verdict, check_verdict::inconclusive);
  EXPECT_THAT(answer.caveats, ElementsAre(Field(&caveat::kind, caveat_kind::pool_gone)));
}

}  // namespace
}  // namespace memprof::test
