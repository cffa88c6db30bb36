#include "memprof/pack.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <set>

#include "memprof/cost.hpp"
#include "pack/pack.hpp"
#include "tests/pack/answers.hpp"
#include "tests/support/files.hpp"
#include "tests/support/queries.hpp"

namespace memprof::test {
namespace {

namespace fs = std::filesystem;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

class Pack : public testing::Test {  // NOLINT(readability-identifier-naming)
 protected:
  std::string packed(job const& input, std::string_view name = "trace.mempack") const {
    auto const made = pack_traces(input, folder.path(name));
    EXPECT_EQ(made.at(0).trace.error, "");
    return made.at(0).path;
  }

  std::set<std::string> files_in(std::string_view name) const {
    std::set<std::string> found;
    for (auto const& entry : fs::recursive_directory_iterator{folder.path(name)}) {
      if (entry.is_regular_file()) found.insert(entry.path().lexically_relative(folder.path(name)));
    }
    return found;
  }

  scratch_folder folder;
  std::string steps = data_path("xplane/mlp_steps.xplane.pb");
  std::string graph = data_path("tensorflow/conv_train.meta.gz");
};

void expect_same_answers(job const& of_pack, job const& of_original) {
  auto const found = all_answers(of_pack);
  for (auto const& [question, answer] : all_answers(of_original)) {
    EXPECT_TRUE(found.at(question) == answer) << question << " of " << of_original.paths.at(0);
  }
}

TEST_F(Pack, EveryTraceGivesTheSameAnswers) {
  std::set<std::string> formats;
  for (auto const& original : analyze(job_of(data_path(""))).traces) {
    if (original.status == trace_status::failed) continue;
    formats.insert(original.format);
    fs::remove(folder.path("trace.mempack"));
    expect_same_answers(job_of(packed(job_of(original.path))), job_of(original.path));
  }
  EXPECT_THAT(formats, testing::IsSupersetOf({"hlo", "kineto", "megengine", "paddle", "paddle-pb",
                                              "snapshot", "tf-graph", "tf-run-metadata",
                                              "tf-timeline", "xplane"}));
}

TEST_F(Pack, BytesDependOnNeitherThreadsNorAnEarlierPack) {
  for (auto const* name : {"xplane/threads.xplane.pb", "kineto/cycle_2.pt.trace.json.gz",
                           "paddle/v3_eager.paddle_trace.pb.gz", "tensorflow/layers.meta.gz"}) {
    auto input = job_of(data_path(name));
    input.threads = 1;
    auto const first = packed(input, "first.mempack");
    input.threads = 4;
    EXPECT_TRUE(contents_of(packed(input)) == contents_of(first)) << name;
    EXPECT_TRUE(contents_of(packed(job_of(first), "new/")) == contents_of(first)) << name;
  }
}

TEST_F(Pack, IsRecognisedUnderAnyNameAndCompression) {
  auto const bytes = contents_of(packed(job_of(steps)));
  expect_same_answers(job_of(folder.write("a.json", gzip(bytes))), job_of(steps));
  expect_same_answers(job_of(folder.write("b", zstd(bytes))), job_of(steps));
}

TEST_F(Pack, APartialTraceStaysPartial) {
  auto const whole = contents_of(data_path("kineto/cycle_2.pt.trace.json.gz"));
  auto const cut = folder.write("cut.json", whole.substr(0, whole.size() * 9 / 10));
  auto const path = packed(job_of(cut));
  EXPECT_EQ(analyze_file(path).status, trace_status::partial);
  expect_same_answers(job_of(path), job_of(cut));
}

TEST_F(Pack, ModulesOpenLater) {
  auto original = job_of(data_path("hlo/steps.xplane.pb.gz"));
  auto of_pack = job_of(packed(original));
  original.modules = of_pack.modules = {"jit_*"};
  EXPECT_NE(analyze(of_pack).traces.at(0).pools.at(0).plan_of, "");
  expect_same_answers(of_pack, original);
}

TEST_F(Pack, AGraphKeepsTheRunThatItWasPackedWith) {
  auto recorded = job_of(graph);
  recorded.graph.run_metadata = data_path("tensorflow/conv_train.simulated.runmeta.pb.gz");
  expect_same_answers(job_of(packed(recorded)), recorded);

  auto simulated = job_of(data_path("tensorflow/mlp_unknown_batch.meta.gz"));
  simulated.graph = {.simulated = parse_machine("gpu-ops=100"), .batch_size = 64};
  expect_same_answers(job_of(packed(simulated)), simulated);
}

TEST_F(Pack, AGraphRefusesAnotherRun) {
  auto of_graph = job_of(packed(job_of(graph), "graph.mempack"));
  auto of_events = job_of(packed(job_of(steps)));
  std::map<std::string, graph_options> const cases{
      {"--run-metadata", {.run_metadata = "run.pb"}},
      {"--machine", {.simulated = parse_machine("cpu-bytes=2")}},
      {"--batch-size", {.batch_size = 2}},
      {"--fetch", {.fetches = {"loss"}}}};
  for (auto const& [flag, options] : cases) {
    of_graph.graph = of_events.graph = options;
    EXPECT_THAT([&] { cost(of_graph); }, ThrowsMessage<usage_error>(HasSubstr(flag)));
    EXPECT_THAT([&] { analyze(of_events); }, ThrowsMessage<usage_error>(HasSubstr("holds none")));
  }
}

TEST_F(Pack, RefusesToNarrowATrace) {
  auto const expect_refusal = [&](char const* flag, auto narrow) {
    auto input = job_of(steps);
    narrow(input);
    EXPECT_THAT([&] { packed(input); }, ThrowsMessage<usage_error>(HasSubstr(flag)));
  };
  expect_refusal("--pool", [](job& input) { input.pools = {"*"}; });
  expect_refusal("--module", [](job& input) { input.modules = {"*"}; });
  expect_refusal("--step", [](job& input) { input.steps = {1, 1}; });
  expect_refusal("--until", [](job& input) { input.window.until = time_point{}; });
  expect_refusal("--capacity", [](job& input) { input.capacity_bytes = 1; });
}

TEST_F(Pack, KeepsTheRankOfThePath) {
  auto const path = packed(job_of(folder.write("rank5.xplane.pb", contents_of(steps))));
  EXPECT_EQ(pack::rank_in(contents_of(path).substr(0, 64)), 5);
  EXPECT_EQ(analyze_file(folder.write("rank9.mempack", contents_of(path))).rank, 5);
  EXPECT_EQ(pack::rank_in(contents_of(packed(job_of(steps)))), std::nullopt);
  EXPECT_EQ(pack::rank_in(contents_of(steps)), std::nullopt);
}

TEST_F(Pack, AFolderPacksToAFolderDespiteFailures) {
  folder.write("job/a/rank0.xplane.pb", contents_of(steps));
  folder.write("job/a/rank1.xplane.pb", "");
  folder.write("job/rank2.xplane.pb.gz", gzip(contents_of(steps)));
  folder.write("job/notes.txt", "no trace");
  auto const made = pack_traces(job_of(folder.path("job/")), folder.path("out/new"));
  ASSERT_EQ(made.size(), 3);
  EXPECT_THAT(made[1].trace.error, HasSubstr("rank1.xplane.pb: empty"));
  EXPECT_EQ(made[1].path, "");
  EXPECT_THAT(files_in("out/new"),
              ElementsAre("a/rank0.xplane.pb.mempack", "a/rank1.xplane.pb.mempack",
                          "rank2.xplane.pb.gz.mempack"));

  folder.write("out/new/rank3.mempack", "");
  folder.write("out/new/rank4.mempack", contents_of(made[0].path).substr(0, 1));
  folder.write("out/new/rank5", contents_of(made[0].path).substr(0, 50));
  std::vector<bool> failed;
  for (auto const& trace : analyze(job_of(folder.path("out"))).traces) {
    failed.push_back(trace.status == trace_status::failed);
  }
  EXPECT_THAT(failed, ElementsAre(false, true, false, true, true, true));
}

TEST_F(Pack, TheOutputIsAFileOnlyForOneTrace) {
  packed(job_of(data_path("megengine/cnn")), "plan.mempack");
  packed(job_of(data_path("megengine/cnn")), "plans");
  packed(job_of(steps), "plans");
  packed(job_of(steps), "new/");
  EXPECT_THAT(files_in(""), ElementsAre("new/mlp_steps.xplane.pb.mempack", "plan.mempack",
                                        "plans/StaticMemoryInfo.json.mempack",
                                        "plans/mlp_steps.xplane.pb.mempack"));
  EXPECT_THROW(packed(job_of(data_path("megengine"))), usage_error);
  EXPECT_THROW(pack_traces(job_of(data_path("megengine")), "-"), usage_error);
}

TEST_F(Pack, NeverReplacesAnInput) {
  auto const expect_refusal = [&](job const& input, std::string const& output) {
    EXPECT_THAT([&] { pack_traces(input, output); },
                ThrowsMessage<usage_error>(HasSubstr("overwrite the input")));
  };
  auto const trace = folder.write("job/a.xplane.pb", contents_of(steps));
  fs::create_symlink(trace, folder.path("link"));
  expect_refusal(job_of(trace), trace);
  expect_refusal(job_of(trace), folder.path("link"));

  pack_traces(job_of(folder.path("job")), folder.path("job"));
  expect_refusal(job_of(folder.path("job/a.xplane.pb.mempack")),
                 folder.path("job/a.xplane.pb.mempack"));

  auto recorded = job_of(graph);
  recorded.graph.run_metadata = trace;
  expect_refusal(recorded, trace);
  expect_refusal(job_of(folder.write("StaticMemoryInfo.json", "")), folder.write("graph.json", ""));
  EXPECT_TRUE(contents_of(trace) == contents_of(steps));
}

TEST_F(Pack, AFailureKeepsTheEarlierPack) {
  auto const path = packed(job_of(steps));
  auto const before = contents_of(path);
  EXPECT_NE(pack_traces(job_of(folder.write("empty", "")), path).at(0).trace.error, "");
  EXPECT_TRUE(contents_of(path) == before);
}

}  // namespace
}  // namespace memprof::test
