#pragma once

#include <optional>
#include <string>
#include <vector>

#include "memprof/listings.hpp"
#include "replay/replayed_pool.hpp"

namespace memprof::replay {

struct reserved_levels {
  /// Whose rows `answer` orders: the allocated ones, if the file states the figure with each.
  model::event_table const* table = nullptr;
  engine::answer answer;
  std::int64_t start_bytes = 0;  ///< What its levels count from.
};

/// Empty if the file does not tell how much was reserved.
std::optional<reserved_levels> replay_reserved(selected_trace const& selected,
                                               model::pool const& pool, engine::box_plan boxes);

/// The reserved bytes after each of the increasing numbers of events in `cuts`. Empty if the file
/// does not tell.
std::vector<std::int64_t> reserved_after(replayed_pool const& replayed,
                                         std::span<engine::position const> cuts);

/// The top of each of `options.samples` equal runs of events. A pool whose file lacks the curve is
/// left out.
std::vector<pool_timeline> sample_timelines(selected_trace const& selected,
                                            timeline_options const& options);

struct failed_request {
  std::int64_t time_ns = 0;
  std::optional<std::int64_t> bytes;
  std::string site;
};

/// A pool over time, for drawing. Each sample holds until the next; the peak is among them.
struct pool_curves {
  std::string name;
  std::vector<sample> levels;    ///< The curve that was asked for; never empty.
  std::vector<sample> reserved;  ///< Only beside the allocated one, and if the file tells.
  sample peak;                   ///< Of `levels`.
  std::vector<failed_request> ooms;
  std::optional<std::int64_t> capacity_bytes;
};

/// `options.samples` divides the window by time. A pool that lacks the curve is left out.
std::vector<pool_curves> find_curves(selected_trace const& selected,
                                     timeline_options const& options);

/// Every event for 0 `samples`, or if they are no more. Else boxes of time, since one of events
/// would draw its top across any pause that it spans.
engine::box_plan boxes_for(model::event_table const& table, std::size_t samples);

/// The top of each box of `plan`, and the level at which a pause begins. All are real events.
/// `replayed` needs its levels.
std::vector<engine::point> outline_points(replayed_pool const& replayed, engine::box_plan plan);

/// The reserved bytes of the one pool of `selected`, from the start of the window. Empty if the
/// file does not tell.
std::vector<sample> reserved_outline(selected_trace const& selected, std::size_t samples);

}  // namespace memprof::replay
