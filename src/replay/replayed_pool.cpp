#include "replay/replayed_pool.hpp"

#include <tuple>

#include "model/sort.hpp"
#include "replay/doubt/doubts.hpp"
#include "replay/purpose/layers.hpp"
#include "replay/series.hpp"
#include "replay/sites/top_rows.hpp"

namespace memprof::replay {
namespace {

using model::problem;

/// A block that is live at the dump, but that the trace does not leave open, was live all along.
void find_untouched(replayed_pool& replayed, engine::live_set const& at_end,
                    model::problem_counts& problems) {
  struct open_block {
    std::uint64_t address;
    std::int64_t size;
  };
  model::column<open_block> open{*replayed.store};
  for (auto const begin : at_end.blocks) {
    auto const row = replayed.row(begin);
    open.push_back({replayed.table().address[row], replayed.table().size[row]});
  }
  model::stable_sort(open, {}, &open_block::address);
  open.resize(open.size() - std::ranges::unique(open, {}, &open_block::address).size());
  std::int64_t confirmed = 0;
  auto* next = open.begin();  // A dump is mostly in the order of addresses.
  for (auto const& segment : *replayed.pool->final_segments) {
    for (auto const& block : segment.blocks) {
      if (block.state == model::final_block::status::idle) continue;
      auto const is_at = [&](open_block const* at) {
        return at != open.end() && at->address == block.address;
      };
      if (!is_at(next))
        next = std::ranges::lower_bound(open, block.address, {}, &open_block::address);
      if (!is_at(next)) {
        replayed.untouched.push_back(&block);
      } else if (std::exchange(next++->size, -1) == block.requested) {
        ++confirmed;
      }
    }
  }
  problems.add(problem::absent_from_dump, std::ssize(open) - confirmed);
}

void recover_start(replayed_pool& replayed, model::problem_counts& problems) {
  auto needed = least_start(replayed.table(), replayed.answer);
  for (auto const* block : replayed.untouched) needed += block->requested;
  auto const stated = replayed.table().has_counter ? replayed.answer.counter_start : needed;
  if (stated < needed) problems.add(problem::start_raised);
  replayed.start_bytes = std::max(stated, needed);
}

/// `skip_actions` drops them without a word. But a segment is only reserved for an allocation, and
/// only released after a free.
bool lacks_an_action(replayed_pool const& replayed) {
  if (!replayed.pool->final_segments) return false;
  auto const has = [&](model::event_kind kind) {
    return std::ranges::count(replayed.pool->reserved.kind, kind) > 0;
  };
  auto const allocs = replayed.answer.counts.allocs;
  auto const frees = replayed.answer.order.events - allocs;
  if (allocs == 0) return frees > 0 && has(model::event_kind::reserve);
  return frees == 0 && replayed.problems[problem::absent_from_dump] > 0 &&
         has(model::event_kind::release);
}

/// Beside a device, nobody expects a trace to cover the host, so only that pool is in doubt.
void note_uncounted_start(replayed_pool& replayed, model::problem_counts& of_trace) {
  if (!has_uncounted_start(*replayed.trace, *replayed.pool, replayed.start_bytes)) return;
  replayed.problems.add(problem::uncounted_start);
  if (!replayed.pool->kind.is_host() ||
      std::ranges::all_of(replayed.trace->pools, &pool_kind::is_host, &model::pool::kind)) {
    of_trace.add(problem::uncounted_start);
  }
}

void count_problems(replayed_pool const& replayed, model::problem_counts& problems) {
  auto const& counts = replayed.answer.counts;
  problems.add(problem::allocated_before_trace, counts.older_frees);
  problems.add(problem::counter_mismatch, counts.counter_mismatches);
  problems.add(problem::free_size_mismatch, counts.size_mismatches);
  problems.add(problem::lost_free, counts.allocs_at_open_address);
  problems.add(problem::stray_free, counts.stray_frees);
  if (!replayed.table().has_addresses) problems.add(problem::no_addresses);
  if (replayed.pool->final_segments && replayed.start_bytes > 0) {
    problems.add(replayed.table().rows() == 0 ? problem::no_history : problem::history_incomplete);
  }
  if (lacks_an_action(replayed)) problems.add(problem::skipped_actions);
  auto const capacity = replayed.pool->capacity;
  if (capacity && replayed.bytes(replayed.answer.peak.level) > *capacity) {
    // A free that is missing would leave its block open beyond the dump, or until it is replaced.
    bool const is_confirmed = replayed.pool->final_segments &&
                              problems[problem::absent_from_dump] == 0 &&
                              counts.allocs_at_open_address == 0;
    problems.add(is_confirmed ? problem::capacity_too_low : problem::peak_above_capacity);
  }
}

}  // namespace

std::optional<std::int64_t> replayed_pool::time_ns(engine::position at) const {
  if (answer.order.events == 0) return std::nullopt;
  auto const& window = answer.window;
  if (at == window.begin - 1 && window.events() > 0) at = window.begin;
  return trace->clock_ns(table().time[row(std::max<engine::position>(at, 0))]);
}

engine::live_set const& replayed_pool::live_at(engine::moment when) const {
  return answer.live_sets.at(
      static_cast<std::size_t>(std::ranges::find(moments, when) - moments.begin()));
}

purposes const& replayed_pool::purpose() const {
  if (!_purposes) _purposes = std::make_unique<purposes const>(*this);
  return *_purposes;
}

std::vector<site_row> replayed_pool::breakdown(engine::live_set const& live,
                                               std::size_t top) const {
  return groups.knows_blocks() ? breakdown(live, groups, top)
                               : breakdown(live.after, live.totals, groups, top);
}

std::vector<site_row> replayed_pool::breakdown(engine::live_set const& live, grouper const& by,
                                               std::size_t top) const {
  if (by.groups().empty() && !by.knows_blocks()) return breakdown(live.after, live.totals, by, top);
  engine::site_totals totals;
  if (!by.knows_blocks()) {
    for (auto const begin : live.blocks)
      totals.add({0, by.groups()[row(begin)], 1, table().size[row(begin)]});
    return breakdown(live.after, std::move(totals).sorted(), by, top);
  }
  purpose().lives.for_each_live(live.after.at, [&](block_life const& life) {
    totals.add({0, by.group_of(*this, life), 1, life.size});
  });
  auto all = std::move(totals).sorted();
  for (std::size_t i = 0; i < category_count && table().has_addresses; ++i) {
    if (auto const bytes = purpose().unlisted[i]; bytes != 0)
      all.push_back({0, by.group_of_unlisted(static_cast<category>(i)), 0, bytes});
  }
  std::erase_if(all, [](auto const& each) { return each.site == engine::older_site; });
  return breakdown(live.after, all, by, top);
}

std::vector<site_row> replayed_pool::breakdown(engine::point after,
                                               std::span<engine::site_total const> totals,
                                               grouper const& by, std::size_t top) const {
  // Sites that differ only in frames that are not shown share a label, and so a row.
  model::string_table labels;
  std::vector<site_row> rows;
  auto unexplained = bytes(after.level);
  auto const count = [&](std::string label, std::int64_t size, std::int64_t blocks) {
    auto const index = static_cast<std::size_t>(labels.intern(label));
    rows.resize(labels.size());
    rows[index].site = std::move(label);
    add_row(rows[index], {{}, row_kind::site, size, blocks});
    unexplained -= size;
  };
  for (auto const& total : totals) count(by.label(total.site), total.bytes, total.blocks);
  for (auto const* block : untouched) {
    if (block->site != 0 && !by.knows_blocks())
      count(by.label_of_site(block->site), block->requested, 1);
  }
  if (!rows.empty() && !rows.front().blocks) rows.erase(rows.begin());  // The empty label's.
  for (auto const& total : totals) {  // Some of its bytes are no blocks.
    if (total.blocks > 0 || !by.knows_blocks()) continue;
    std::ranges::find(rows, by.label(total.site), &site_row::site)->blocks.reset();
  }
  if (by.folds_layers()) fold_layers(rows, true);
  if (unexplained != 0) rows.push_back(unknown_origin(unexplained));
  // One more than `top`, which does not count the row of unknown origin.
  auto const shown = top == 0 || top >= rows.size() ? rows.size() : top + 1;
  std::ranges::partial_sort(rows, rows.begin() + static_cast<std::ptrdiff_t>(shown),
                            [](site_row const& a, site_row const& b) {
                              return std::tie(b.bytes, a.site, a.kind) <
                                     std::tie(a.bytes, b.site, b.kind);
                            });
  keep_top(rows, top, add_row);
  return rows;
}

site_row replayed_pool::unknown_origin(std::int64_t bytes) const {
  return {std::string{table().has_addresses ? older_label : unknown_label},
          row_kind::unknown_origin, bytes, std::nullopt};
}

std::vector<replayed_pool> replay_pools(selected_trace const& selected, engine::query const& wanted,
                                        breakdown const& rows) {
  std::vector<replayed_pool> pools;
  pools.reserve(selected.pools.size());
  for (auto const* pool : selected.pools) {
    pools.emplace_back(selected, *pool, rows);
  }
  std::vector<series> all;
  all.reserve(pools.size());
  for (auto const& each : pools) all.push_back({each.pool, &each.table(), each.groups.groups()});

  auto query = wanted;
  query.partners = query.partners || goes_by_blocks(rows);
  bool const has_dump = std::ranges::any_of(
      selected.pools, [](auto const* pool) { return pool->final_segments.has_value(); });
  if (has_dump) {
    query.live_sets.push_back(engine::moment::end());
    query.list_live_blocks = true;
  }
  auto answers = replay_series(selected, all, query);
  for (std::size_t i = 0; i < pools.size(); ++i) {
    auto& replayed = pools[i];
    replayed.moments = query.live_sets;
    replayed.answer = std::move(answers[i]);
    if (replayed.pool->final_segments) {
      find_untouched(replayed, replayed.answer.live_sets.back(), replayed.problems);
    }
    recover_start(replayed, replayed.problems);
    count_problems(replayed, replayed.problems);
    selected.problems += replayed.problems;
    note_uncounted_start(replayed, selected.problems);
    if (goes_by_blocks(rows)) replayed.groups.group_blocks(replayed);
  }
  return pools;
}

engine::query combined(std::initializer_list<engine::query> queries) {
  auto all = *queries.begin();
  for (auto const& each : std::span{queries}.subspan(1)) {
    for (auto const when : each.live_sets) {
      if (std::ranges::count(all.live_sets, when) == 0) all.live_sets.push_back(when);
    }
    all.list_live_blocks = all.list_live_blocks || each.list_live_blocks;
    all.partners = all.partners || each.partners;
    all.levels = all.levels || each.levels;
    all.order = all.order || each.order;
  }
  return all;
}

}  // namespace memprof::replay
