#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "memprof/pool_kind.hpp"
#include "model/borrowed_bytes.hpp"
#include "model/compiled_module.hpp"
#include "model/computation.hpp"
#include "model/event_table.hpp"
#include "model/paddle_tree.hpp"
#include "model/problems.hpp"
#include "model/static_plan.hpp"
#include "model/symbols.hpp"

namespace memprof::model {

enum class size_meaning : std::uint8_t { requested, whole_blocks };

enum class event_order : std::uint8_t {
  time,
  time_then_frees,  ///< A static plan applies an instant's frees before its allocations.
  file,             ///< Times must then never decrease.
};

enum class clock_kind : std::uint8_t {
  time,
  index,  ///< The file has no clock. Each event, or each operator of a plan, takes a nanosecond.
};

/// Numbers that XPlane stores with each memory event.
enum class allocator_stat : std::uint8_t {
  address,
  size,
  requested,
  counter,
  stack_reserved,
  available,
  lifetime_peak,
  fragmentation,
};

constexpr std::uint8_t bit(allocator_stat stat) {
  return static_cast<std::uint8_t>(1U << static_cast<unsigned>(stat));
}

/// What the allocator said of itself after each row of the allocated series.
struct allocator_stats {
  explicit allocator_stats(column_store& store)
      : reserved{store},
        stack_reserved{store},
        available{store},
        lifetime_peak{store},
        fragmentation{store},
        unusual_types{store} {}

  optional_column<std::int64_t> reserved;  ///< In formats that have no reserve events.
  optional_column<std::int64_t> stack_reserved;
  optional_column<std::int64_t> available;
  optional_column<std::int64_t> lifetime_peak;
  optional_column<double> fragmentation;
  /// A `bit` for each number stored with another type than usual. xprof reads those as 0.
  optional_column<std::uint8_t> unusual_types;
  std::optional<std::int64_t> first_peak_reserved;  ///< It may be older than the trace.
  bool has_fragmentation = false;
  bool from_xplane = false;
};

/// A piece of a segment at the time of the dump.
struct final_block {
  std::uint64_t address = 0;
  std::int64_t size = 0;
  std::int64_t requested = 0;
  site_id site = 0;
  enum class status : std::uint8_t { idle, allocated, awaiting_free } state = status::idle;
};

/// Memory that the allocator held at the time of the dump.
struct final_segment {
  std::uint64_t address = 0;
  std::int64_t size = 0;
  std::uint64_t stream = 0;
  private_pool_id private_pool{};
  bool is_expandable = false;
  std::vector<final_block> blocks;
  std::int64_t address_span = 0;  ///< How far an expandable one could grow; 0 if unknown.
};

/// A tensor of the model that the recorder found at the time of the dump.
struct named_tensor {
  string_id name{};
  enum class kind : std::uint8_t { parameter, buffer, gradient, optimizer } role = kind::parameter;
  std::uint64_t address = 0;
  std::int64_t size = 0;
};

/// One allocator on one device.
struct pool {
  pool(std::string pool_name, column_store& store)
      : name{std::move(pool_name)},
        allocated{store},
        awaiting_free{store},
        reserved{store},
        notices{store},
        stats{store} {}

  std::array<event_table*, 4> tables() { return {&allocated, &awaiting_free, &reserved, &notices}; }

  std::string name;
  std::string device;         ///< TensorFlow's full name for it, if the file has one.
  event_table allocated;      ///< Allocations and frees.
  event_table awaiting_free;  ///< Requests to free, and the frees that complete them.
  event_table reserved;       ///< Memory taken from the driver and given back.
  event_table notices;        ///< Failed allocations, with their size under `requested`; marks.
  allocator_stats stats;
  size_meaning sizes = size_meaning::whole_blocks;
  event_order order = event_order::time;
  bool tracks_awaiting_free = false;
  std::optional<std::int64_t> capacity;
  std::optional<std::vector<final_segment>> final_segments;
  std::optional<plan_totals> plan;  ///< Set if the pool is a compiled module's plan.
  /// `PYTORCH_CUDA_ALLOC_CONF` at the time of the dump, if the file states it.
  std::optional<std::string> stated_settings;
  bool events_name_pools = false;  ///< As they do from PyTorch 2.12 on.
  std::vector<named_tensor> named_tensors;
  pool_kind kind{};  ///< Not stored: it follows from the format and the name.
};

struct thread {
  string_id name{};
  std::int64_t origin = 0;  ///< Where the thread's own clock starts, in the trace's time.
};

/// A named stretch of host time.
struct span {
  string_id name{};
  std::uint32_t thread = 0;
  std::int64_t begin = 0;
  std::int64_t end = 0;
  std::int64_t step = no_step;  ///< The step that it starts, if any.
};

/// One file, from one process. Nothing else reads the source.
struct trace {
  std::shared_ptr<borrowed_bytes const> backing;  ///< Set if columns point into the file.
  std::string host;
  std::optional<std::int64_t> rank;
  std::optional<std::int64_t> world_size;
  std::int64_t base_ns = 0;  ///< Time 0, on the file's own clock.
  clock_kind clock = clock_kind::time;
  symbols names;
  std::vector<pool> pools;  ///< Sorted by name.
  std::vector<thread> threads;
  std::vector<span> spans;
  std::optional<paddle_tree> paddle;
  std::optional<static_plan> plan;
  std::vector<compiled_module> modules;  ///< Sorted by name.
  std::vector<module_run> module_runs;   ///< Sorted by their beginning.
  bool is_one_module = false;            ///< The file holds nothing else.
  problem_counts problems;
  std::string remark;  ///< What kind of answer the file allows, if not an exact one.
  std::optional<computation> graph;
  std::optional<early_end> ended_early;
  std::optional<std::int64_t> pid;

  void end_early(early_end end) {
    if (!ended_early) problems.add(problem::truncated);
    ended_early = std::move(end);
  }

  /// A time in this trace as nanoseconds on the file's own clock.
  std::int64_t clock_ns(std::int64_t time) const {
    return base_ns + time / 1000 - (time % 1000 < 0 ? 1 : 0);
  }
};

}  // namespace memprof::model
