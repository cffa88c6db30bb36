#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "memprof/analyze.hpp"
#include "tests/support/files.hpp"
#include "tests/support/queries.hpp"
#include "tests/support/snapshot_script.hpp"

// What the recorder's options, and other builds of PyTorch, make of a snapshot.

namespace memprof::test {
namespace {

using nlohmann::json;

class snapshot_options : public ::testing::Test {
 protected:
  json dump() const { return json::parse(run.dump()); }
  trace_result<pool_summary> read(json const& snapshot) const {
    return analyze(job_of(folder.write("run.json", snapshot.dump()))).traces.at(0);
  }

  scratch_folder folder;
  snapshot_script run;
};

TEST_F(snapshot_options, pinned_memory_is_a_pool_of_the_host) {
  run.alloc(8 * mib, "offload");
  auto snapshot = dump();
  snapshot["host_segments"] = snapshot["segments"];
  snapshot["host_segments"][0]["device"] = -1;
  snapshot["host_traces"] = snapshot["device_traces"][0];
  auto const trace = read(snapshot);
  EXPECT_EQ(trace.pools.at(1).name, "pinned");
  EXPECT_TRUE(trace.pools.at(1).kind.is_host());
  EXPECT_EQ(rows_of(trace.pools.at(1).at_peak), (rows{{"m.py:1 offload", 8 * mib}}));
  EXPECT_EQ(problems_of(trace), problems{});
}

TEST_F(snapshot_options, a_device_with_only_the_mark_of_a_dump_is_no_pool) {
  run.alloc(8 * mib, "weights");
  auto snapshot = dump();
  snapshot["device_traces"].push_back(json::parse(R"([{"action":"snapshot","addr":0,"size":0}])"));
  EXPECT_EQ(read(snapshot).pools.size(), 1U);
}

TEST_F(snapshot_options, events_without_stacks_take_those_of_the_dump_or_their_labels) {
  run.alloc_at(run.alloc(8 * mib, "kept") + 16 * mib, 4 * mib, "outside_any_segment");
  auto snapshot = dump();
  for (auto& event : snapshot["device_traces"][0]) event.erase("frames");
  EXPECT_EQ(read(snapshot).pools.at(0).at_peak.at(0).site, "m.py:1 kept");
  snapshot["device_traces"][0][2]["user_metadata"] = "kv_cache";
  EXPECT_THAT(read(snapshot).pools.at(0).at_peak.at(1).site, ::testing::HasSubstr("kv_cache"));
}

TEST_F(snapshot_options, without_the_events_of_segments_the_reserved_peak_may_be_unknown) {
  auto const address = run.alloc(8 * mib, "passing");
  run.free(address);
  run.release(address);
  auto snapshot = dump();
  EXPECT_EQ(read(snapshot).pools.at(0).peak_reserved_bytes, 8 * mib);
  snapshot["device_traces"][0].erase(4);
  snapshot["device_traces"][0].erase(0);
  EXPECT_EQ(read(snapshot).pools.at(0).peak_reserved_bytes, std::nullopt);
}

TEST_F(snapshot_options, a_workspace_of_ascend_lasts_though_the_dump_calls_it_inactive) {
  run.alloc(8 * mib, "convolution");
  auto snapshot = dump();
  auto& events = snapshot["device_traces"][0];
  events.insert(events.begin(), json(events[0]));
  events[0]["action"] = "workspace_snapshot";
  snapshot["segments"][0]["blocks"][0]["state"] = "inactive";
  EXPECT_EQ(problems_of(read(snapshot)), problems{});
}

TEST_F(snapshot_options, generated_code_is_never_the_site) {
  run.alloc(8 * mib, "/tmp/fx_generated_abc.py model.py");
  run.alloc(8 * mib, "/cache/vllm/inductor_cache/c3/c3x.py model.py");
  EXPECT_EQ(rows_of(read(dump()).pools.at(0).at_peak), (rows{{"model.py:1 model.py", 16 * mib}}));
}

}  // namespace
}  // namespace memprof::test
