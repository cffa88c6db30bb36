#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "render/text/layout.hpp"
#include "tests/support/files.hpp"
#include "tests/support/queries.hpp"
#include "tests/support/xspace.hpp"

namespace memprof::test {
namespace {

using nlohmann::json;
using ::testing::HasSubstr;
using ::testing::Not;

TEST(render, text_from_a_trace_stays_text) {
  scratch_folder const folder;
  std::string const hostile = "=cmd,\"x\"\x1b[2J\n\xff\xc2\x9b é";
  auto const input = job_of(
      folder.write("t", xspace({{{alloc(1, 1, 8, hostile, {{"allocator_name", hostile}})}}})));
  for (auto const& text : {written(analyze(input), output_format::text),
                           written(blocks(input), output_format::text)}) {
    EXPECT_THAT(text, HasSubstr(R"(=cmd,"x"\x1b[2J\x0a\xff\xc2\x9b é)"));
    EXPECT_THAT(text, Not(HasSubstr("\x1b")));
  }
  EXPECT_THAT(written(live(input), output_format::csv),
              HasSubstr(R"(,"'=cmd,""x""\x1b[2J\x0a\xff\xc2\x9b é",site,8,1)"));
  EXPECT_EQ(
      json::parse(written(analyze(input), output_format::json))["traces"][0]["pools"][0]["name"],
      "=cmd,\"x\"\x1b[2J\n\uFFFD\xc2\x9b é");
}

TEST(render, json_has_the_documented_keys_and_null_for_the_unknown) {
  scratch_folder const folder;
  auto const input = job_of(folder.write("t", xspace({{{alloc(7, -1, 8, "op")}}})));
  auto const summary = json::parse(written(analyze(input), output_format::json));
  EXPECT_EQ(summary["schema"], 1);
  EXPECT_EQ(summary["traces"][0].at("rank"), nullptr);
  EXPECT_EQ(summary["traces"][0]["pools"][0].at("peak_reserved_bytes"), nullptr);
  EXPECT_EQ(summary["traces"][0]["pools"][0]["at_peak"],
            json::parse(R"([{"site":"op","kind":"site","bytes":8,"blocks":1}])"));
  EXPECT_EQ(json::parse(written(timeline(input), output_format::json))["pools"][0]["samples"],
            json::parse(R"([{"time_ns":7,"bytes":8}])"));
  EXPECT_EQ(
      json::parse(written(blocks(input), output_format::json))["pools"][0]["blocks"][0]["address"],
      "0xffffffffffffffff");
  EXPECT_EQ(
      json::parse(written(sites(input), output_format::json))["pools"][0]["sites"][0]["net_bytes"],
      8);
  EXPECT_EQ(written(timeline(input), output_format::csv),
            "path,rank,status,pool,time_ns,bytes\n" + input.paths[0] + ",,complete,gpu,7,8\n");
}

TEST(render, sizes_are_rounded_within_their_unit) {
  EXPECT_EQ(render::format_bytes(1023), "1023 B");
  EXPECT_EQ(render::format_bytes(-1536), "-1.50 KiB");
  EXPECT_EQ(render::format_bytes((1 << 20) - 1), "1.00 MiB");
  EXPECT_EQ(render::format_bytes(INT64_MAX), "8.00 EiB");
}

/// Which member stands for a merged row varies between runs of the reference itself.
json comparable(json profile) {
  for (auto& allocator : profile["memoryProfilePerAllocator"]) {
    for (auto& snapshot : allocator["memoryProfileSnapshots"]) {
      snapshot = json(snapshot["activityMetadata"]);
      snapshot.erase("address");
    }
  }
  return profile;
}

TEST(xprof_export, equals_tensorflows_output_for_every_recording) {
  int compared = 0;
  for (auto const& entry : std::filesystem::directory_iterator{data_path("xplane")}) {
    std::string const path = entry.path();
    auto const stem = path.find(".expected.json");
    if (stem == std::string::npos) continue;
    auto const exported = export_trace(job_of(path.substr(0, stem) + ".xplane.pb")).document;
    EXPECT_TRUE(comparable(json::parse(exported)) == comparable(json::parse(contents_of(path))))
        << path;
    ++compared;
  }
  EXPECT_GE(compared, 12);
}

TEST(xprof_export, another_format_gets_the_replays_levels_and_its_sites) {
  auto const exported = export_trace(job_of(data_path("snapshot/protocol4.pickle.gz")));
  auto const profile = json::parse(exported.document)["memoryProfilePerAllocator"]["cuda:0"];
  EXPECT_EQ(profile["profileSummary"]["peakStats"]["heapAllocatedBytes"], "1550");
  EXPECT_EQ(profile["memoryProfileSnapshots"][0]["activityMetadata"]["tfOpName"],
            "/job/model.py:12 attend");
}

TEST(xprof_export, samples_sets_the_length_of_the_timeline) {
  auto const exported = export_trace(job_of(data_path("xplane/threads.xplane.pb")), {.samples = 9});
  EXPECT_EQ(json::parse(exported.document)["memoryProfilePerAllocator"]
                .front()["sampledTimelineSnapshots"]
                .size(),
            9U);
}

}  // namespace
}  // namespace memprof::test
