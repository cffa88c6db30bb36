#include <fmt/format.h>

#include <cmath>

#include "exports/xprof/profile.hpp"
#include "render/data/json_stream.hpp"

namespace memprof::exports::xprof {

using namespace render;

namespace {

/// Follows protobuf's JSON mapping, in which 64-bit integers are strings.
class profile_writer {
 public:
  explicit profile_writer(std::ostream& out) : _json{out} {}

  void write(std::span<allocator_profile const> profiles) {
    _json.object([&] {
      _json.key("memoryProfilePerAllocator").object([&] {
        for (auto const& profile : profiles) add(profile.name, profile);
      });
      _json.field("numHosts", 1);
      _json.key("memoryIds").array(profiles, [&](auto const& profile) {
        _json.value(profile.name);
      });
      _json.field("version", 1);
    });
  }

 private:
  void integer(std::string_view name, std::integral auto value) {
    fmt::format_int const digits{value};
    _json.field(name, std::string_view{digits.data(), digits.size()});
  }

  void add(std::string_view name, auto const& message) {
    _json.key(name).object([&] { fields(message); });
  }

  void add_all(std::string_view name, auto const& messages) {
    _json.key(name).array(messages,
                          [&](auto const& message) { _json.object([&] { fields(message); }); });
  }

  void fields(counters const& stats) {
    integer("stackReservedBytes", stats.stack_reserved);
    integer("heapAllocatedBytes", stats.heap_allocated);
    integer("freeMemoryBytes", stats.free_memory);
    if (std::isfinite(stats.fragmentation)) {
      _json.field("fragmentation", stats.fragmentation);
    } else {
      std::string_view const infinity = stats.fragmentation > 0 ? "Infinity" : "-Infinity";
      _json.field("fragmentation", std::isnan(stats.fragmentation) ? "NaN" : infinity);
    }
    integer("peakBytesInUse", stats.peak_in_use);
  }

  void fields(activity const& activity) {
    _json.field("memoryActivity",
                std::string_view{activity.is_allocation ? "ALLOCATION" : "DEALLOCATION"});
    integer("requestedBytes", activity.requested);
    integer("allocationBytes", activity.allocated);
    integer("address", activity.address);
    _json.field("tfOpName", activity.op);
    integer("stepId", activity.step);
    _json.field("regionType", activity.region);
    _json.field("dataType", activity.type);
    _json.field("tensorShape", activity.shape);
  }

  void fields(snapshot const& snapshot) {
    integer("timeOffsetPs", snapshot.time_offset_ps);
    add("aggregationStats", snapshot.stats);
    add("activityMetadata", snapshot.metadata);
  }

  void fields(active_allocation const& row) {
    integer("snapshotIndex", row.snapshot_index);
    integer("specialIndex", row.special_index);
    integer("numOccurrences", row.occurrences);
  }

  void fields(allocator_profile const& profile) {
    add_all("memoryProfileSnapshots", profile.snapshots);
    _json.key("profileSummary").object([&] {
      integer("peakBytesUsageLifetime", profile.lifetime_peak);
      add("peakStats", profile.peak);
      integer("peakStatsTimePs", profile.peak_time_ps);
      integer("memoryCapacity", profile.capacity);
    });
    add_all("activeAllocations", profile.active);
    add_all("specialAllocations", profile.special);
    add_all("sampledTimelineSnapshots", profile.timeline);
  }

  json_stream _json;
};

}  // namespace

void write_xprof(std::ostream& out, std::span<allocator_profile const> profiles) {
  profile_writer{out}.write(profiles);
}

}  // namespace memprof::exports::xprof
