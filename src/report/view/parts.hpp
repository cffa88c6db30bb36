#pragma once

#include "replay/event_order.hpp"
#include "report/view/view.hpp"

// The parts of a view, in a source file each. All take a pool that is grouped by site, and that was
// replayed with its partners and levels.

namespace memprof::page {

/// A moment that the page has a button for.
struct listed_moment {
  moment_kind kind = moment_kind::peak;
  engine::live_set const* live = nullptr;
  place where;  ///< Among the events of all series.
};

struct chosen_points {
  std::vector<point> points;
  std::vector<place> places;        ///< Of each point.
  std::vector<std::size_t> listed;  ///< The point of each listed moment.
  bool has_every_event = false;

  /// The points at which a block is live. None of those before `from` is.
  point_range during(block_life const& life, std::size_t from = 0) const;
};

/// Every event of the window, if those are at most `most`. Else the highest of each equal span of
/// time and of each equal run of events.
chosen_points points_of(selected_trace const& selected, replayed_pool const& replayed,
                        std::span<listed_moment const> listed, std::size_t most);

/// How many blocks are live at some time of the window.
std::int64_t count_blocks(replayed_pool const& replayed);

/// Gives the history its blocks and its bands.
void add_blocks(replayed_pool const& replayed, chosen_points const& chosen, detail limit,
                pool_view& view);

/// After that, for a snapshot: its segments over time, and the padding of its blocks.
void add_ranges(replayed_pool const& replayed, chosen_points const& chosen, detail limit,
                pool_view& view);

/// The `most` longest in the window, by their beginning.
std::vector<annotation> annotations_of(selected_trace const& selected,
                                       replayed_pool const& replayed, std::size_t most,
                                       view_names& names);

/// The `top` largest stacks. The others are summed by site, and beyond `top` sites into one row.
std::vector<stack_row> rows_of(replayed_pool const& replayed, engine::live_set const& live,
                               std::size_t top, view_names& names);

/// A snapshot's segments just before `when`. `live` needs its blocks.
segment_view layout_of(replayed_pool const& replayed, engine::live_set const& live, place when,
                       std::size_t pieces, view_names& names);

/// The `top` largest blocks of a static plan.
void add_chunks(selected_trace const& selected, replayed_pool const& replayed, std::size_t top,
                pool_view& view);

}  // namespace memprof::page
