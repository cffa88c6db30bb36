#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <span>
#include <stdexcept>
#include <string_view>
#include <vector>

#include "engine/host_resources.hpp"
#include "engine/ordered_series.hpp"
#include "engine/records.hpp"
#include "engine/rules.hpp"
#include "engine/stage_times.hpp"

namespace memprof::engine {

/// How many events a back end takes at a time.
struct event_limits {
  std::size_t chunk = 0;  ///< Through the stages.
  std::size_t held = 0;   ///< Into `stages::hold`. The host orders a longer series.
};

/// A back end counts the events that it has in 31 bits, beside those that it carries over.
inline constexpr std::size_t max_events_at_once = std::size_t{1} << 30;

/// The hot columns of some events, all of one length.
struct event_columns {
  std::span<event_kind const> kind;
  std::span<std::uint64_t const> address;
  std::span<std::int64_t const> size;
  std::span<site_id const> site;
  std::span<std::int64_t const> counter;  ///< May be empty.

  std::size_t rows() const { return kind.size(); }
  event_columns part(std::size_t first, std::size_t count) const {
    return {kind.subspan(first, count), address.subspan(first, count), size.subspan(first, count),
            site.subspan(first, count), counter.empty() ? counter : counter.subspan(first, count)};
  }
};

/// A whole series in file order, and the times by which to sort it. Never empty.
struct unsorted_series {
  event_columns events;
  std::span<std::int64_t const> keys;
};

/// Consecutive events of one series, in replay order. Never empty.
struct segment {
  event_columns events;
  std::int64_t counter_before = 0;
};

/// What a back end holds at one time: several whole series, or one piece of a long one.
/// Its events have the positions `first`, `first + 1` and so on, through all segments.
struct chunk {
  std::span<segment const> segments;
  position first = 0;  ///< Above 0, the chunk continues the one before it.
  bool last = true;    ///< False if the next chunk continues this one.
};

/// Ranges that tile a chunk, each within one segment: increasing indices, from 0 to its length.
using edges = std::span<std::uint32_t const>;
/// Positions of events, not decreasing. They may lie in earlier chunks of the same series.
using probes = std::span<position const>;

/// The blocks that begin in some ranges, and those that end there.
struct flows {
  std::vector<site_total> begun;
  std::vector<site_total> ended;

  std::vector<site_total>& operator[](flow which) { return which == flow::begun ? begun : ended; }
};

/// The stages, on one chunk at a time. Call `load`, `sort_by_address`, `pair` and `sum_levels` in
/// that order, then any of the questions. Open blocks and the addresses seen so far carry over to a
/// continuing chunk; the driver in replay.hpp carries everything else.
class stages {
 public:
  virtual ~stages() = default;

  /// The most keys that `order` wants in one run.
  virtual std::size_t longest_run() const { return max_events_at_once; }
  /// Sorts each run stably by key. `order` receives, run after run, indices within the run.
  virtual void order(std::span<std::span<std::int64_t const> const> runs,
                     std::span<std::uint32_t> order) = 0;

  /// Takes whole series and sorts them where the stages run. The result loads their chunks in
  /// place of `load`, and must not outlive this object. Only for a back end with a `held` limit.
  virtual std::unique_ptr<ordered_series> hold(std::span<unsorted_series const> /*series*/,
                                               rules const& /*how*/) {
    throw std::logic_error{"this back end holds no series"};
  }

  /// Takes a chunk, whose columns must stay in place until the next.
  virtual void load(chunk const& events, rules const& how) = 0;
  virtual void sort_by_address() = 0;
  virtual void pair() = 0;
  /// Finds the level after each event; a sum starts from 0 in each segment. One tally per segment.
  virtual std::vector<chunk_tally> sum_levels() = 0;

  /// One box for each range.
  virtual std::vector<box> boxes(edges ranges, tie winner) = 0;

  /// The blocks live just after each probe, in any order. A block is reported by the chunk in which
  /// it ends, or by the last chunk if it never does; so a peak needs no second pass.
  virtual std::vector<live_block> live_blocks(probes after) = 0;
  /// The same blocks, totalled by (probe, site), in any order. A total may come in parts.
  virtual std::vector<site_total> live_totals(probes after) = 0;

  /// The blocks that begin or end in each range, totalled likewise by (range, site).
  virtual flows flow_totals(edges ranges) = 0;

  /// For each event, where the block that it ends began: a position, `before_trace` or
  /// `no_position`.
  virtual void read_partners(std::span<position> partners) = 0;
  virtual void read_levels(std::span<std::int64_t> levels) = 0;

  /// Makes `lap` measure, at the cost of waiting for the device after each stage.
  void measure_into(stage_times* times) { _times = times; }

  void lap(stage finished) {
    if (!_times) return;
    wait();
    _times->lap(finished);
  }

 private:
  virtual void wait() {}

  stage_times* _times = nullptr;
};

class backend {
 public:
  virtual ~backend() = default;

  virtual std::string_view name() const = 0;
  /// True if series should share chunks; false if each should have a thread to itself.
  virtual bool batches_series() const = 0;
  /// `host` must outlive the stages.
  /// @throws backend_error, as may every stage
  virtual std::unique_ptr<stages> make_stages(host_resources const& host) const = 0;

  /// Those `wanted`, with the back end's own in place of any that is 0.
  event_limits limits(event_limits wanted = {}) const {
    auto const own = own_limits();
    auto const choose = [](std::size_t given, std::size_t usual) {
      return std::min(given > 0 && usual > 0 ? given : usual, max_events_at_once);
    };
    return {choose(wanted.chunk, own.chunk), choose(wanted.held, own.held)};
  }

 private:
  virtual event_limits own_limits() const = 0;
};

}  // namespace memprof::engine
