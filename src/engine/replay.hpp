#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "engine/backend.hpp"
#include "model/column.hpp"

namespace memprof::engine {

/// One series of one pool, in file order.
struct series_view {
  event_columns events;
  std::span<std::int64_t const> time;
  /// Only for `order_key::thread_clock`: each row's time on its own thread's clock.
  std::span<std::int64_t const> thread_time{};
};

/// A state of a series, between two events.
struct moment {
  enum class kind : std::uint8_t { peak, after_events, at_key } what = kind::peak;
  std::int64_t value = 0;

  static moment peak() { return {}; }
  static moment end() { return after_events(INT64_MAX); }
  static moment after_events(std::int64_t count) { return {kind::after_events, count}; }
  /// After all events up to and including this time.
  static moment at_time(std::int64_t time) { return {kind::at_key, time}; }

  bool operator==(moment const&) const = default;
};

/// How the box filter divides a series.
struct box_plan {
  enum class unit : std::uint8_t { events, time } by = unit::events;
  std::int64_t count = 0;

  bool operator==(box_plan const&) const = default;
};

/// Both ends are included.
struct time_range {
  std::int64_t from = INT64_MIN;
  std::int64_t until = INT64_MAX;

  bool contains(std::int64_t time) const { return from <= time && time <= until; }
  bool is_everything() const { return *this == time_range{}; }
  bool operator==(time_range const&) const = default;
};

/// What to work out for each series, beyond its tally, peak and end.
struct query {
  std::vector<moment> live_sets{};
  bool list_live_blocks = false;
  /// If set, flows by (interval, site). Each cut is the first time of the next interval.
  std::optional<std::vector<std::int64_t>> flow_cuts{};
  box_plan boxes{};
  bool partners = false;
  bool levels = false;
  bool order = false;   ///< The row of every position. Partners and levels bring it too.
  time_range window{};  ///< Confines the peak and the boxes. Every event is still replayed.

  bool needs_order() const { return order || partners || levels; }
  bool operator==(query const&) const = default;
};

/// The part of a series that is in the query's window.
struct windowed {
  position begin = 0;
  position end = 0;
  std::int64_t start_level = 0;
  std::int64_t end_level = 0;

  std::int64_t events() const { return end - begin; }
  bool operator==(windowed const&) const = default;
};

struct live_set {
  point after;                     ///< The last event before the moment; `no_position` if none.
  std::vector<site_total> totals;  ///< Sorted by site.
  std::vector<position> blocks;    ///< Where each began, sorted; only if asked for.

  bool operator==(live_set const&) const = default;
};

/// The rows that take part in a replay, in its order. Unless the query needs the whole order, it
/// may know only the rows of `named_positions`: the rest then never leaves the device.
struct ordering {
  std::int64_t events = 0;
  model::column<std::int64_t> rows{};  ///< Empty if that is every row, in file order.
  std::vector<position> named{};       ///< If not empty, `rows` has only these. Sorted.

  /// @throws std::logic_error if the query did not ask for that row
  std::size_t row(position at) const {
    auto const index = named.empty() ? static_cast<std::size_t>(at) : index_of_named(at);
    return rows.empty() ? index : static_cast<std::size_t>(rows[index]);
  }

  bool operator==(ordering const&) const = default;

 private:
  std::size_t index_of_named(position at) const;
};

/// Summed levels start from 0. Starting bytes are a constant, which moves no maximum.
struct answer {
  ordering order;
  tally counts;
  std::int64_t counter_start = 0;  ///< The first counter, less the first event; else 0.
  windowed window;
  point peak;  ///< Just before the window, so perhaps at `no_position`, if its start is highest.
  std::int64_t end_level = 0;
  std::vector<live_set> live_sets;  ///< One for each moment of the query.
  std::vector<site_total> begun;    ///< Sorted by (interval, site), as is `ended`.
  std::vector<site_total> ended;    ///< Under the site that began the block.
  /// One for each box, or each event if those are fewer. A box of time without events has its
  /// top at `no_position`, and the level that it inherits.
  std::vector<box> boxes;
  model::column<position> partners;  ///< By position: see `stages::read_partners`.
  model::column<std::int64_t> levels;

  bool operator==(answer const&) const = default;
};

/// The first event, those around the edges of the window, and every one that the answer points at.
/// Sorted, without repeats.
std::vector<position> named_positions(answer const& found);

struct replay_settings {
  event_limits limits{};         ///< 0 leaves one to the back end.
  stage_times* times = nullptr;  ///< Set it to measure; the CPU then uses one thread.
  host_resources host{};
};

/// Runs every stage that `wanted` needs. The answers depend on neither `device` nor `settings`.
/// @throws backend_error, stopped
std::vector<answer> replay(backend const& device, std::span<series_view const> series,
                           rules const& how, query const& wanted,
                           replay_settings const& settings = {});

/// Whatever answers queries: the analyses neither know nor care which back end does.
using replayer =
    std::function<std::vector<answer>(std::span<series_view const>, rules const&, query const&)>;

}  // namespace memprof::engine
