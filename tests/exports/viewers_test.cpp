#include "memprof/viewers.hpp"

#include <gmock/gmock.h>

#include <nlohmann/json.hpp>
#include <protozero/pbf_reader.hpp>
#include <set>

#include "memprof/oom.hpp"
#include "model/problems.hpp"
#include "tests/support/files.hpp"
#include "tests/support/queries.hpp"
#include "tests/support/snapshot_script.hpp"

namespace memprof::test {
namespace {

using nlohmann::json;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Pair;
using bytes_by_name = std::map<std::string, std::int64_t>;

/// The first value of each sample, summed by the label `key`.
bytes_by_name pprof_totals(std::string const& profile, std::string_view key) {
  std::vector<std::string> strings;
  for (protozero::pbf_reader top{profile}; top.next(6);) strings.push_back(top.get_string());
  auto const text_of = [&](protozero::data_view label, protozero::pbf_tag_type field) {
    protozero::pbf_reader fields{label};
    return strings.at(fields.next(field) ? fields.get_uint64() : 0);
  };
  bytes_by_name totals;
  for (protozero::pbf_reader top{profile}; top.next(2);) {
    auto const sample = top.get_view();
    protozero::pbf_reader values{sample};
    auto const bytes = values.next(2) ? values.get_packed_int64().front() : 0;
    for (protozero::pbf_reader labels{sample}; labels.next(3);) {
      auto const label = labels.get_view();
      if (text_of(label, 1) != key) continue;
      protozero::pbf_reader number{label};
      totals[number.next(3) ? std::to_string(number.get_int64()) : text_of(label, 2)] += bytes;
    }
  }
  return totals;
}

bytes_by_name folded_totals(std::string const& text) {
  bytes_by_name totals;
  std::istringstream lines{text};
  for (std::string line; std::getline(lines, line);) {
    totals[line.substr(0, line.find(';'))] += std::stoll(line.substr(line.rfind(' ')));
  }
  return totals;
}

bytes_by_name counter_peaks(std::string const& text, char const* series) {
  bytes_by_name peaks;
  auto const document = json::parse(text);
  for (auto const& event : document.at("traceEvents")) {
    if (event.at("ph") != "C" || !event.at("args").contains(series)) continue;
    auto& peak = peaks[event.at("name")];
    peak = std::max<std::int64_t>(peak, event.at("args").at(series));
  }
  return peaks;
}

bytes_by_name without_zeros(bytes_by_name totals) {
  std::erase_if(totals, [](auto const& entry) { return entry.second == 0; });
  return totals;
}

class viewers : public testing::Test {
 protected:
  std::string exported(job const& input, viewer_options const& options) {
    export_for_viewer(input, _output, options);
    return contents_of(_output);
  }
  trace_result<pool_summary> read_back(job const& input) {
    export_for_viewer(input, _output, {viewer_format::snapshot});
    return analyze_file(_output);
  }
  job scripted(std::string_view name = "run.json") {
    return job_of(_folder.write(name, _run.dump()));
  }
  time_point now() const { return {time_point::clock::file_ns, _run.time_us * 1000}; }

  void expect_the_peaks_of_analyze(job const& input) {
    bytes_by_name peaks;
    bytes_by_name reserved;
    std::multiset<std::pair<std::int64_t, std::int64_t>> peaks_and_ends;
    auto const summary = analyze(input).traces.at(0);
    for (auto const& pool : summary.pools) {
      reserved[pool.name] = pool.peak_reserved_bytes.value_or(0);
      if (pool.peak_bytes == 0) continue;
      peaks[pool.name] = pool.peak_bytes;
      peaks_and_ends.emplace(pool.peak_bytes, pool.end_bytes);
    }
    ASSERT_FALSE(peaks.empty());
    for (auto const samples : {0U, 1U, 7U}) {
      auto const counters = exported(input, {.timeline = {samples}});
      EXPECT_EQ(without_zeros(counter_peaks(counters, "allocated")), peaks);
      EXPECT_EQ(without_zeros(counter_peaks(counters, "reserved")), without_zeros(reserved));
    }
    EXPECT_EQ(folded_totals(exported(input, {viewer_format::folded})), peaks);
    EXPECT_EQ(without_zeros(pprof_totals(exported(input, {viewer_format::pprof}), "device")),
              peaks);

    auto const copy = read_back(input);
    // It has no problems of its own, but keeps the doubts of its trace.
    problems inherited;
    for (auto const original = analyze(input);
         auto const& counted : original.traces.at(0).problems) {
      if (model::problem_named(counted.name)->of_peak != doubt::none)
        inherited.emplace(counted.name, 1);
    }
    if (input.window.from || input.steps) inherited.emplace("part_of_a_trace", 1);
    EXPECT_EQ(problems_of(copy), inherited);
    decltype(peaks_and_ends) kept;
    for (auto const& pool : copy.pools) {
      if (pool.peak_bytes > 0) kept.emplace(pool.peak_bytes, pool.end_bytes);
    }
    EXPECT_EQ(kept, peaks_and_ends);
  }

  scratch_folder _folder;
  std::string _output = _folder.path("exported");
  snapshot_script _run;
};

TEST_F(viewers, every_format_keeps_its_peak_whole_and_in_a_window) {
  for (std::string_view const name :
       {"xplane/mlp_steps.xplane.pb", "xplane/threads.xplane.pb", "snapshot/protocol4.pickle.gz",
        "kineto/cycle_2.pt.trace.json.gz", "kineto/oom.pt.trace.json.gz",
        "paddle/constructed_gpu.paddle_trace.pb.gz", "megengine/residual",
        "tensorflow/two_devices.meta.gz", "tensorflow/tanh_chain.runmeta.pb",
        "tensorflow/tanh_chain.chrome.json.gz", "hlo/scan.after_optimizations.hlo.pb.gz",
        "pack/snapshot.mempack.gz"}) {
    SCOPED_TRACE(name);
    auto input = job_of(data_path(name));
    expect_the_peaks_of_analyze(input);
    auto const samples = timeline(input, {0}).traces.at(0).pools.at(0).samples;
    input.window = {time_point{.value = samples.at(samples.size() / 3).time_ns},
                    time_point{.value = samples.at(samples.size() * 2 / 3).time_ns}};
    expect_the_peaks_of_analyze(input);
  }
}

TEST_F(viewers, a_step_and_a_module_narrow_an_export) {
  auto stepped = job_of(data_path("xplane/mlp_steps.xplane.pb"));
  stepped.steps = {1, 1};
  expect_the_peaks_of_analyze(stepped);
  auto planned = job_of(data_path("hlo/steps.xplane.pb.gz"));
  planned.modules = {"*"};
  expect_the_peaks_of_analyze(planned);
}

TEST_F(viewers, a_window_of_a_snapshot_keeps_earlier_blocks_with_their_stacks_and_segments) {
  _run.alloc(8 * mib, "weights main");
  auto const gone = _run.alloc(100 * mib, "warm_up");
  _run.free(gone);
  _run.release(gone);
  auto const batch = _run.alloc(4 * mib, "batch main");
  auto const loss = _run.alloc(2 * mib, "loss main");
  auto const from = now();
  _run.free(batch);
  auto const until = now();
  _run.free(loss);
  _run.alloc(200 * mib, "later");
  auto input = scripted();
  input.window = {from, until};

  auto const pool = read_back(input).pools.at(0);
  EXPECT_EQ(levels_of(pool), (levels{0, 14 * mib, 10 * mib}));
  EXPECT_EQ(
      rows_of(pool.at_peak),
      (rows{{"m.py:1 weights", 8 * mib}, {"m.py:1 batch", 4 * mib}, {"m.py:1 loss", 2 * mib}}));
  EXPECT_EQ(pool.peak_reserved_bytes, 14 * mib);
  EXPECT_EQ(pool.first_time_ns, from.value);
  EXPECT_EQ(exported(input, {viewer_format::folded}),
            "cuda:0;m.py:1 main;m.py:1 batch 4194304\n"
            "cuda:0;m.py:1 main;m.py:1 loss 2097152\n"
            "cuda:0;m.py:1 main;m.py:1 weights 8388608\n");
}

TEST_F(viewers, a_snapshot_spells_out_a_wrapped_history_and_a_lost_free) {
  auto const older = _run.alloc(4 * mib, "older");
  _run.alloc(mib, "untouched");
  _run.forget_history();
  auto const reused = _run.alloc(8 * mib, "first");
  _run.alloc_at(reused, 2 * mib, "second");
  _run.free(older);
  auto const copy = read_back(scripted());
  EXPECT_EQ(problems_of(copy), (problems{{"history_incomplete", 1}, {"lost_free", 1}}));
  EXPECT_EQ(levels_of(copy.pools.at(0)), (levels{0, 13 * mib, 3 * mib}));
}

TEST_F(viewers, a_snapshot_keeps_the_cause_of_a_failure) {
  auto const waiting = _run.alloc(64 * mib, "gradient");
  _run.request_free(waiting);
  _run.fail(32 * mib, mib);
  auto const failure = now();
  _run.complete_free(waiting);
  auto input = scripted();
  input.window = {failure, failure};
  EXPECT_EQ(read_back(input).pools.at(0).peak_awaiting_free_bytes, 64 * mib);
  EXPECT_THAT(written(oom(job_of(_output)), output_format::json),
              HasSubstr(R"("verdict":"awaiting_free")"));
}

TEST_F(viewers, a_snapshot_keeps_the_levels_of_a_trace_without_addresses) {
  std::vector<std::string> events;
  for (int time = 0, total = 50; auto const bytes : {100, 30, -100, -45, 500, -510, 7}) {
    events.push_back(
        fmt::format(R"({{"ph":"i","name":"[memory]","pid":1,"tid":1,"ts":{},"args":)"
                    R"({{"Device Type":1,"Device Id":0,"Bytes":{},"Total Allocated":{}}}}})",
                    ++time, bytes, total += bytes));
  }
  auto const input =
      job_of(_folder.write("old.json", fmt::format(R"({{"schemaVersion":1,"traceEvents":[{}]}})",
                                                   fmt::join(events, ","))));
  EXPECT_EQ(levels_of(read_back(input).pools.at(0)), (levels{0, 535, 32}));
  EXPECT_THAT(export_for_viewer(input, _output, {viewer_format::snapshot}).traces.at(0).remark,
              HasSubstr("stand-ins"));
}

TEST_F(viewers, stacks_are_taken_at_the_moment_asked_for) {
  auto const kept = _run.alloc(1000, "f");
  auto const early = now();
  _run.alloc(200, "g");
  _run.fail(mib, 0);
  _run.alloc(30, "h");
  _run.free(kept);
  auto const total = [&](live_options::moment at) {
    return folded_totals(exported(scripted(), {viewer_format::folded, at, early})).at("cuda:0");
  };
  EXPECT_EQ(total(live_options::moment::peak), 1230);
  EXPECT_EQ(total(live_options::moment::oom), 1200);
  EXPECT_EQ(total(live_options::moment::end), 230);
  EXPECT_EQ(total(live_options::moment::time), 1000);
}

TEST_F(viewers, sampled_counters_fall_before_a_pause_and_mark_failures) {
  for (int i = 0; i < 50; ++i) _run.free(_run.alloc(1000 + i, "burst"));
  _run.time_us += 1'000'000;
  _run.alloc(5, "late");
  _run.fail(mib, 0);
  std::vector<std::int64_t> samples;
  auto const document = json::parse(exported(scripted(), {.timeline = {10}}));
  for (auto const& event : document.at("traceEvents")) {
    if (event.at("args").contains("allocated")) samples.push_back(event["args"]["allocated"]);
  }
  EXPECT_THAT(samples, ElementsAre(0, 1049, 0, 5, 5));
  auto const& failure = document.at("traceEvents").back();
  EXPECT_EQ(failure.at("name"), "out of memory");
  EXPECT_EQ(failure.at("args"),
            (json{{"pool", "cuda:0"}, {"requested_bytes", mib}, {"site", "m.py:1 loss"}}));
}

TEST_F(viewers, perfetto_has_tracks_for_categories_steps_and_the_largest_blocks) {
  auto const input = job_of(data_path("stand_in/dumps/rank2.pickle.gz"));
  auto const document = json::parse(exported(input, {}));
  std::map<int, std::string> tracks;
  std::map<int, double> busy_until;
  std::map<std::string, std::vector<json>> spans;
  bytes_by_name at_the_end;
  for (auto const& event : document.at("traceEvents")) {
    if (event.at("name") == "thread_name") tracks[event.at("tid")] = event.at("args").at("name");
    if (event.at("name") == "cuda:2 by category:") {
      for (auto const& [name, bytes] : event.at("args").items()) at_the_end[name] = bytes;
    }
    if (event.at("ph") != "X") continue;
    double const begin = event.at("ts");
    EXPECT_LE(busy_until[event.at("tid")], begin) << event;
    busy_until[event.at("tid")] = begin + event.at("dur").get<double>();
    spans[tracks.at(event.at("tid"))].push_back(event);
  }

  live_options const end{.at = live_options::moment::end, .rows = {.by = "category", .top = 0}};
  auto const expected = rows_of(live(input, end).traces.at(0).pools.at(0).sites);
  EXPECT_EQ(without_zeros(at_the_end), bytes_by_name(expected.begin(), expected.end()));
  EXPECT_GE(spans["cuda:2 steps"].size(), 16);
  EXPECT_GT(spans["cuda:2 phases"].size(), 32);
  ASSERT_EQ(spans["cuda:2 largest blocks"].size(), 50);
  for (auto const& block : spans["cuda:2 largest blocks"])
    EXPECT_GE(block.at("args").at("bytes"), 1 << 30);
}

TEST_F(viewers, a_job_keeps_its_ranks_apart_whatever_the_threads) {
  for (int rank = 0; rank < 3; ++rank) {
    _run.alloc(100, fmt::format("f{}", rank));
    scripted(fmt::format("job/rank{}.json", rank));
  }
  _folder.write("job/rank3.pickle", "");
  auto input = job_of(_folder.path("job"));
  EXPECT_THAT(folded_totals(exported(input, {viewer_format::folded})),
              ElementsAre(Pair("rank_0", 100), Pair("rank_1", 200), Pair("rank_2", 300)));
  EXPECT_THAT(pprof_totals(exported(input, {viewer_format::pprof}), "rank"),
              ElementsAre(Pair("0", 100), Pair("1", 200), Pair("2", 300)));
  EXPECT_THAT(exported(input, {viewer_format::perfetto}), HasSubstr(R"({"name":"rank 2"})"));
  EXPECT_THAT(exported(input, {viewer_format::svg}), HasSubstr("rank 2, cuda:0 (peak 300 B)"));
  EXPECT_EQ(export_for_viewer(input, _output).traces.at(3).status, trace_status::failed);
  EXPECT_THROW(exported(input, {viewer_format::snapshot}), usage_error);

  input.threads = 1;
  auto const serial = exported(input, {viewer_format::pprof});
  input.threads = 4;
  EXPECT_EQ(exported(input, {viewer_format::pprof}), serial);
}

TEST_F(viewers, a_failure_leaves_the_earlier_export_and_nothing_else) {
  auto const unreadable = job_of(_folder.write("empty.pickle", ""));
  auto mistyped = job_of(data_path("xplane/mlp_steps.xplane.pb"));
  mistyped.pools = {"*", "absent"};
  _folder.write("exported", "earlier");
  for (auto const to : {viewer_format::perfetto, viewer_format::pprof, viewer_format::snapshot}) {
    EXPECT_THROW(exported(unreadable, {to}), input_error);
    EXPECT_THROW(exported(mistyped, {to}), usage_error);
    EXPECT_THROW(exported(job_of(_output), {to}), usage_error);
  }
  EXPECT_EQ(contents_of(_output), "earlier");
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator{_folder.path()}, {}), 2);
}

}  // namespace
}  // namespace memprof::test
