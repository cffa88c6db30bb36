#pragma once

#include <cstdint>
#include <memory>
#include <ostream>
#include <string_view>
#include <vector>

#include "replay/selected_trace.hpp"

/// The `memory_profile` tool of TensorFlow's profiler, reproduced with its quirks.
/// docs/xplane.md says where it differs from the default rules. Text points into the trace.
namespace memprof::exports::xprof {

struct counters {
  std::int64_t stack_reserved = 0;
  std::int64_t heap_allocated = 0;
  std::int64_t free_memory = 0;
  double fragmentation = 0;
  std::int64_t peak_in_use = 0;
};

struct activity {
  bool is_allocation = true;
  std::int64_t requested = 0;
  std::int64_t allocated = 0;
  std::uint64_t address = 0;
  std::string_view op;
  std::int64_t step = 0;
  std::string_view region;
  std::string_view type;
  std::string_view shape;
};

struct snapshot {
  std::int64_t time_offset_ps = 0;
  counters stats;
  activity metadata;
};

struct active_allocation {
  std::int64_t snapshot_index = 0;
  std::int64_t special_index = 0;
  std::int64_t occurrences = 0;
};

struct allocator_profile {
  std::string_view name;
  std::int64_t lifetime_peak = 0;
  counters peak;
  std::int64_t peak_time_ps = 0;
  std::int64_t capacity = 0;
  std::vector<snapshot> snapshots;  ///< One for each ordinary row of `active`.
  std::vector<active_allocation> active;
  std::vector<activity> special;
  std::vector<snapshot> timeline;
  /// Owns the text that is not in the trace.
  std::unique_ptr<model::string_table> labels = std::make_unique<model::string_table>();
};

/// `samples` of 0 keeps every event.
std::vector<allocator_profile> memory_profile(replay::selected_trace const& selected,
                                              std::size_t samples);

void write_xprof(std::ostream& out, std::span<allocator_profile const> profiles);

}  // namespace memprof::exports::xprof
