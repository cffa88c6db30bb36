#include <fmt/ranges.h>
#include <gmock/gmock.h>

#include <cstring>
#include <protozero/pbf_reader.hpp>
#include <set>

#include "memprof/plans.hpp"
#include "readers/formats.hpp"
#include "tests/support/files.hpp"
#include "tests/support/queries.hpp"

namespace memprof::test {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

constexpr std::string_view plan_name = "StaticMemoryInfo.json";

/// A message's fields of one number that hold bytes.
std::vector<std::string> parts(std::string const& message, unsigned field) {
  std::vector<std::string> found;
  for (protozero::pbf_reader reader{message}; reader.next(field);) {
    found.push_back(reader.get_string());
  }
  return found;
}

/// What TensorBoard would show of an event file.
struct board {
  explicit board(std::string const& file) {
    for (std::size_t at = 0; at < file.size();) {
      std::uint64_t length = 0;
      std::memcpy(&length, file.data() + at, sizeof length);
      add(file.substr(at + 12, length));
      at += length + 16;
    }
  }

  void add(std::string const& event) {
    protozero::pbf_reader steps{event};
    auto const step = steps.next(2) ? steps.get_int64() : 0;
    for (auto const& summary : parts(event, 5)) {
      auto const value = parts(summary, 1).at(0);
      auto const plugin = parts(parts(parts(value, 9).at(0), 1).at(0), 1).at(0);
      texts.push_back(fmt::format("{} {} {} {}", parts(value, 1).at(0), step, plugin,
                                  parts(parts(value, 8).at(0), 8).at(0)));
    }
    for (auto const& graph : parts(event, 4)) {
      nodes.clear();
      for (auto const& node : parts(graph, 1)) {
        auto const attributes = parts(node, 5);
        nodes.push_back({parts(node, 1), parts(node, 2), parts(node, 3)});
        std::ranges::sort(nodes.back().emplace_back(attributes));
      }
    }
  }

  std::vector<std::string> texts;
  std::vector<std::vector<std::vector<std::string>>> nodes;
};

std::string chunk(int id, int low, int high, int begin, std::string_view end, int overwrites = -1) {
  return fmt::format(
      R"("{0}": {{"id": "{0}", "type": "static_mem", "logic_addr_begin": "{1}", )"
      R"("logic_addr_end": "{2}", "time_begin": "{3}", "time_end": "{4}", "overwrite_dest_id": "{5}"}})",
      id, low, high, begin, end, overwrites);
}

/// A plan of the operators a, b, c and d.
std::string plan_of(std::vector<std::string> const& chunks) {
  return fmt::format(
      R"({{"opr": {{"0": {{"id": "0", "name": "a"}}, "1": {{"id": "1", "name": "b"}}, )"
      R"("2": {{"id": "2", "name": "c"}}, "3": {{"id": "3", "name": "d"}}}}, )"
      R"("chunk": {{{}}}}})",
      fmt::join(chunks, ", "));
}

std::string replaced(std::string text, std::string_view from, std::string_view to) {
  return text.replace(text.find(from), from.size(), to);
}

class megengine : public ::testing::Test {
 protected:
  pool_plan explain(std::string const& text, std::size_t top = 0) const {
    auto const input = job_of(folder.write(plan_name, text));
    return plan(input, {.top = top, .list_operators = true}).traces.at(0).pools.at(0);
  }

  static std::vector<std::int64_t> live_bytes(pool_plan const& found) {
    std::vector<std::int64_t> bytes;
    bytes.reserve(found.operators.size());
    for (auto const& op : found.operators) bytes.push_back(op.live_bytes);
    return bytes;
  }

  std::string error_of(std::string const& text) const {
    return analyze_file(folder.write(plan_name, text)).error;
  }

  scratch_folder folder;
};

TEST_F(megengine, the_export_equals_upstream_on_real_dumps) {
  for (std::string const name : {"cnn", "twins"}) {
    SCOPED_TRACE(name);
    auto const files = export_tensorboard(job_of(data_path("megengine/" + name)));
    ASSERT_EQ(files.size(), 1);
    board const ours{files[0].contents};
    board const theirs{contents_of(data_path("megengine/" + name + ".expected.tfevents.gz"))};
    EXPECT_GT(theirs.nodes.size(), 4);
    EXPECT_EQ(ours.texts, theirs.texts);
    EXPECT_EQ(ours.nodes, theirs.nodes);
  }
}

TEST_F(megengine, peaks_that_upstream_repeats_appear_once) {
  // Each peak's texts less their tags, which hold its number, and less the operator's name.
  auto const peaks_of = [](board const& shown) {
    std::vector<std::string> peaks;
    for (auto const& text : shown.texts) {
      if (text.find("reached_max_opr_name") != std::string::npos || peaks.empty()) {
        peaks.emplace_back();
      } else {
        peaks.back() += text.substr(text.find(' '));
      }
    }
    return peaks;
  };
  for (std::string const name : {"residual", "dynamic"}) {
    SCOPED_TRACE(name);
    board const ours{export_tensorboard(job_of(data_path("megengine/" + name))).at(0).contents};
    auto theirs =
        peaks_of(board{contents_of(data_path("megengine/" + name + ".expected.tfevents.gz"))});
    EXPECT_GT(
        std::erase_if(theirs, [seen = std::set<std::string>{}](
                                  auto const& peak) mutable { return !seen.insert(peak).second; }),
        0);
    EXPECT_EQ(peaks_of(ours), theirs);
  }
}

TEST_F(megengine, records_carry_masked_checksums) {
  auto const file = export_tensorboard(job_of(data_path("megengine/cnn"))).at(0).contents;
  // As tensorboardX 2.5 frames this payload.
  EXPECT_EQ(file.substr(0, 31),
            std::string_view("\x0F\x00\x00\x00\x00\x00\x00\x00\x6D\x53\x2B\x09\x1A\x0D"
                             "brain.Event:2\xFC\x98\x51\x29",
                             31));
}

TEST_F(megengine, a_real_dump_gives_an_arena_and_weights) {
  auto const found = analyze(job_of(data_path("megengine/cnn")));
  ASSERT_EQ(found.traces.size(), 1);
  auto const& pools = found.traces[0].pools;
  EXPECT_EQ(pools.at(0).peak_reserved_bytes, 661504);
  EXPECT_EQ(pools.at(0).peak_time_ns, 10);
  EXPECT_EQ(rows_of(pools.at(0).at_peak), (rows{{"4.Convolution", 611328}, {"3.Pooling", 50176}}));
  EXPECT_EQ(pools.at(1).peak_bytes, 59136);
  EXPECT_THAT(problems_of(found.traces[0]), IsEmpty());
}

TEST_F(megengine, an_in_place_chunk_is_never_counted_with_the_one_it_overwrites) {
  auto const found = explain(
      plan_of({chunk(0, 0, 100, 0, "2"), chunk(1, 0, 60, 1, "4", 0), chunk(2, 0, 60, 3, "4", 0)}));
  EXPECT_THAT(live_bytes(found), ElementsAre(100, 100, 60, 60));
  EXPECT_EQ(found.peaks.size(), 1);
}

TEST_F(megengine, a_chunk_that_is_never_reclaimed_lives_to_the_end) {
  auto const text = plan_of({chunk(0, 0, 10, 1, "18446744073709551615"), chunk(1, 64, 69, 2, "3")});
  auto const found = explain(text);
  EXPECT_THAT(live_bytes(found), ElementsAre(0, 10, 15, 10));
  EXPECT_EQ(found.arena_bytes, 69);
  EXPECT_EQ(levels_of(analyze_file(folder.path()).pools.at(0)), (levels{0, 15, 10}));
}

TEST_F(megengine, every_distinct_peak_is_ranked) {
  auto const text =
      plan_of({chunk(0, 0, 25, 0, "4"), chunk(1, 25, 100, 0, "2"), chunk(2, 25, 100, 3, "4")});
  auto const found = explain(text);
  ASSERT_EQ(found.peaks.size(), 2);
  EXPECT_EQ(found.peaks[0].reached_by, "a");
  EXPECT_EQ(found.peaks[1].reached_by, "d");
  EXPECT_EQ(found.peaks[1].chunks.at(0).owner, "d");
  EXPECT_EQ(found.peaks[1].chunks.at(0).share, 0.75);

  auto const shortened = explain(text, 1);
  EXPECT_EQ(shortened.omitted_peaks, 1);
  EXPECT_EQ(shortened.peaks.at(0).chunks.at(1).owner, "other (1 more)");
  auto const whole = plan(job_of(folder.path()));
  EXPECT_THAT(written(whole, output_format::text), HasSubstr("Peak at operator #3, d"));
  EXPECT_THAT(written(whole, output_format::csv), HasSubstr(",static,3,d,2,75,0.75,d\n"));
  EXPECT_THAT(written(whole, output_format::json),
              HasSubstr(R"("reached_by":"d","chunks":[{"chunk":2,"bytes":75,"share":0.75,)"));
}

TEST_F(megengine, the_logs_mirror_the_folders) {
  auto const text = plan_of({chunk(0, 0, 8, 0, "1")});
  folder.write("in/a/in/StaticMemoryInfo.json", "\xEF\xBB\xBF" + text);
  folder.write("in/b/graph.json", contents_of(data_path("megengine/cnn/graph.json.gz")));
  folder.write("in/c/old.json", text);
  folder.write("in/c/new.json", text);
  auto const files = export_tensorboard(job_of(folder.path("in/")));
  std::vector<std::string> runs;
  for (auto const& file : files) {
    save(folder.path("out"), file);
    EXPECT_EQ(contents_of(folder.path("out/" + file.path)), file.contents);
    runs.push_back(std::filesystem::path{file.path}.parent_path());
  }
  EXPECT_THAT(runs, ElementsAre("a/in", "b", "c/new.json", "c/old.json"));
  EXPECT_THAT(board{files.at(0).contents}.nodes, IsEmpty());
  EXPECT_THAT(board{files.at(1).contents}.texts, IsEmpty());
  EXPECT_EQ(board{files.at(1).contents}.nodes.size(), 10);
}

TEST_F(megengine, a_fault_in_the_plan_names_the_file_and_the_field) {
  auto const good = plan_of({chunk(7, 0, 100, 1, "2")});
  std::vector<std::array<std::string_view, 3>> const faults{
      {R"("100")", R"("1e2")", "chunk.7.logic_addr_end is not a whole number"},
      {R"("100")", R"("18446744073709551616")", "chunk.7.logic_addr_end is not a whole number"},
      {R"("100")", R"("9000000000000000000")", "chunk.7.logic_addr_end is above"},
      {R"("100")", "100", "chunk.7.logic_addr_end is not a string"},
      {R"(_begin": "0")", R"(_begin": "101")", "chunk.7.logic_addr_end is below"},
      {"time_end", "time", "chunk.7.time_end is missing"},
      {R"(time_end": "2)", R"(time_end": "5)", "chunk.7.time_end is 5, beyond"},
      {R"(time_end": "2)", R"(time_end": "1)", "chunk.7.time_end is not after"},
      {R"(time_begin": "1)", R"(time_begin": "4)", "chunk.7.time_begin names operator 4"},
      {R"("-1")", R"("3")", "chunk.7.overwrite_dest_id names chunk 3"},
      {"static_mem", "other", "chunk.7.type is neither"},
      {R"("id": "7")", R"("id": "8")", "chunk.7.id differs"},
      {R"("3": {"id": "3")", R"("9": {"id": "9")", "opr.9 leaves a gap"},
      {R"("3": {"id": "3")", R"("2": {"id": "2")", "opr.2 occurs twice"},
  };
  EXPECT_EQ(error_of(good), "");
  for (auto const& [from, to, message] : faults) {
    EXPECT_THAT(error_of(replaced(good, from, to)),
                AllOf(HasSubstr("StaticMemoryInfo.json: "), HasSubstr(std::string{message})));
  }
}

TEST_F(megengine, a_fault_in_the_graph_names_the_file_and_the_field) {
  std::string const good = R"({"var": {"1": {}, "2": {}}, "operator": {"0": )"
                           R"({"name": "a", "type": "Add", "input": ["1"], "output": ["1"]}}})";
  auto const with_graph = [&](std::string const& graph) {
    folder.write("graph.json", graph);
    return error_of(plan_of({chunk(0, 0, 8, 0, "1")}));
  };
  EXPECT_EQ(with_graph(good), "");
  EXPECT_THAT(with_graph(replaced(good, R"(["1"])", R"(["5"])")),
              HasSubstr("graph.json: damaged: operator.0.input names variable 5, which does not"));
  EXPECT_THAT(with_graph(replaced(good, R"(["1"])", R"(["2"])")),
              HasSubstr("no operator produces"));
  EXPECT_THAT(with_graph(replaced(good, "type", "kind")), HasSubstr("operator.0.type is missing"));
  EXPECT_THAT(with_graph(replaced(good, R"("a")", R"("z")")), HasSubstr("which graph.json lacks"));
}

TEST_F(megengine, other_files_are_not_claimed) {
  for (auto const* text : {R"({"chunk": {"1": {"text": "a"}}})", R"({"opr": "add"})",
                           R"({"var": {"1": {"node_type": "var"}}})", R"({"nodes": []})"}) {
    EXPECT_EQ(readers::recognise(text), nullptr) << text;
  }
  EXPECT_THAT(plan(job_of(data_path("xplane/mlp_steps.xplane.pb"))).traces.at(0).error,
              HasSubstr("not a MegEngine dump"));
}

}  // namespace
}  // namespace memprof::test
