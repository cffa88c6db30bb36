#pragma once

#include "replay/event_order.hpp"
#include "report/view/view.hpp"

// The parts of a view, in a source file each. All take a pool that is grouped by site.

namespace memprof::page {

/// The bands are the sites that hold most at the `listed` moments, or at any of a few evenly spaced
/// times. `selected` has only this pool, and `replayed` needs its partners and levels.
stacked_chart chart_of(selected_trace const& selected, replayed_pool const& replayed,
                       std::span<engine::live_set const* const> listed, std::size_t most_points,
                       view_names& names);

/// The `top` largest stacks. The others are summed by site, and beyond `top` sites into one row.
std::vector<stack_row> rows_of(replayed_pool const& replayed, engine::live_set const& live,
                               std::size_t top, view_names& names);

/// A snapshot's segments just before `when`. `replayed` needs its partners, and `live` its blocks.
segment_view layout_of(replayed_pool const& replayed, engine::live_set const& live, place when,
                       std::size_t pieces, view_names& names);

/// The `top` largest blocks of a static plan. `replayed` needs its partners.
void add_chunks(selected_trace const& selected, replayed_pool const& replayed, std::size_t top,
                pool_view& view);

}  // namespace memprof::page
