#pragma once

#include "analysis/memory_states.hpp"
#include "analysis/report/view.hpp"

// The parts of a view, in a source file each. All take a pool that is grouped by site.

namespace memprof::analysis::report {

/// Adds what `chart_of` needs to a query.
void ask_for_chart(engine::query& wanted, subject const& asked, pool_summary const& summary,
                   std::size_t points);
/// The bands are the sites that hold most at the live sets of `replayed`, or at any of a few
/// evenly spaced times.
stacked_chart chart_of(subject const& asked, replayed_pool const& replayed, engine::box_plan boxes,
                       view_names& names);

/// The `top` largest stacks. The others are summed by site, and beyond `top` sites into one row.
std::vector<stack_row> rows_of(replayed_pool const& replayed, engine::live_set const& live,
                               std::size_t top, view_names& names);

/// A snapshot's segments just before `when`. `replayed` needs its partners, and `live` its blocks.
segment_view layout_of(replayed_pool const& replayed, engine::live_set const& live, place when,
                       std::size_t pieces, view_names& names);

/// The `top` largest blocks of a static plan. `replayed` needs its partners.
void add_chunks(subject const& asked, replayed_pool const& replayed, std::size_t top,
                pool_view& view);

}  // namespace memprof::analysis::report
