#include "readers/snapshot/device_log.hpp"

#include <algorithm>
#include <unordered_map>

#include "model/limits.hpp"

namespace memprof::readers::snapshot {
namespace {

using model::event_kind;
using status = model::final_block::status;

bool awaits_frees(std::span<model::final_segment const> segments) {
  return std::ranges::any_of(segments, [](auto const& segment) {
    return std::ranges::count(segment.blocks, status::awaiting_free, &model::final_block::state) >
           0;
  });
}

bool is_a_time(std::int64_t time_us) {
  return time_us >= 0 && time_us < model::magnitude_limit / 1000;
}

std::optional<event_kind> kind_of(word action) {
  switch (action) {
    case word::alloc: return event_kind::alloc;
    case word::free_requested: return event_kind::free_requested;
    case word::free_completed: return event_kind::free;
    case word::segment_alloc:
    case word::segment_map: return event_kind::reserve;
    case word::segment_free:
    case word::segment_unmap: return event_kind::release;
    case word::oom: return event_kind::oom;
    case word::snapshot: return event_kind::mark;
    default: return std::nullopt;
  }
}

}  // namespace

std::size_t device_log::append(model::event_table& table, row const& next) {
  auto const index = table.append(next.event);
  table.stream.set(index, next.stream);
  table.private_pool.set(index, next.private_pool);
  return index;
}

void device_log::flush_request() {
  if (_request) append(_pool.awaiting_free, *std::exchange(_request, std::nullopt));
}

void device_log::add_other(entry const& event, model::problem_counts& problems) {
  if (event.action == word::workspace_snapshot) {
    // There is one for each stream.
    if (_workspaces.size() < model::limits::streams.most()) _workspaces.insert(event.address);
  } else if (event.action != word::annotate) {
    problems.add(model::problem::unknown_action);
  }
}

void device_log::add(entry const& event, model::problem_counts& problems) {
  auto const position = _position++;
  auto const kind = kind_of(event.action);
  if (!kind) {
    add_other(event, problems);
    return;
  }
  auto const size = event.size;
  bool const is_notice = kind == event_kind::oom || kind == event_kind::mark;
  if (!is_notice && (size < 0 || !event.has_address)) {
    problems.add(model::problem::invalid_event);
    return;
  }
  // The list's order is the truth, even if the system clock was set back.
  auto const time_us = event.time_us;
  if (is_a_time(time_us)) {
    _time = std::max(_time, time_us * 1000);
  } else {
    _has_all_times = false;
  }
  row const next{{*kind, _time, event.address, is_notice ? 0 : size, event.site, position},
                 event.stream,
                 event.private_pool};
  _pool.events_name_pools = _pool.events_name_pools || event.names_pool;

  // Nearly every free completes at once, and such a block never awaits anything.
  bool const completes_at_once =
      kind == event_kind::free && _request && _request->event.address == next.event.address;
  if (completes_at_once) _request.reset();
  flush_request();
  if (kind == event_kind::free_requested) {
    _has_requests = true;
    _request = next;
  } else if (kind == event_kind::alloc) {
    append(_pool.allocated, next);
  } else if (kind == event_kind::free) {
    append(_pool.allocated, next);
    _has_completions = true;
    if (!completes_at_once) append(_pool.awaiting_free, next);
    if (!_workspaces.empty()) _workspaces.erase(event.address);
  } else if (is_notice) {
    _marks += kind == event_kind::mark ? 1 : 0;
    auto const index = append(_pool.notices, next);
    _pool.notices.requested.set(index, size);
    _pool.notices.device_free.set(index, event.device_free);
  } else {
    append(_pool.reserved, next);
  }
}

std::size_t device_log::add_usual(std::span<entry const> events) {
  if (_request || !_workspaces.empty()) return 0;
  auto const is_whole = [](entry const& e) {
    return e.has_address && e.size >= 0 && is_a_time(e.time_us);
  };
  auto& table = _pool.allocated;
  auto const resize = [&](std::size_t rows) {
    [rows](auto&... columns) { (columns.resize(rows), ...); }(
        table.kind, table.time, table.address, table.size, table.site, table.position);
  };
  auto const had = table.rows();
  auto at = had;
  resize(had + events.size());
  auto time = _time;
  std::size_t taken = 0;
  for (; taken < events.size(); ++at) {
    auto const& first = events[taken];
    bool const frees = first.action == word::free_requested && taken + 1 < events.size();
    auto const last = taken + (frees ? 1 : 0);
    auto const& event = events[last];
    if (event.action != (frees ? word::free_completed : word::alloc) ||
        event.address != first.address || !is_whole(first) || !is_whole(event)) {
      break;
    }
    table.count_bytes(event.size);
    table.time[at] = time = std::max({time, first.time_us * 1000, event.time_us * 1000});
    table.address[at] = event.address;
    table.size[at] = event.size;
    table.site[at] = event.site;
    table.position[at] = _position + static_cast<std::int64_t>(last);
    table.stream.set(at, event.stream);
    table.private_pool.set(at, event.private_pool);
    table.kind[at] = frees ? event_kind::free : event_kind::alloc;
    _pool.events_name_pools = _pool.events_name_pools || first.names_pool || event.names_pool;
    taken = last + 1;
  }
  if (taken > at - had) _has_requests = _has_completions = true;
  resize(at);
  _time = time;
  _position += static_cast<std::int64_t>(taken);
  return taken;
}

void device_log::add(std::span<entry const> events, model::problem_counts& problems,
                     page_fetcher& pages) {
  auto const had = _pool.allocated.rows();
  while (!(events = events.subspan(add_usual(events))).empty()) {
    add(events.front(), problems);
    events = events.subspan(1);
  }
  pages.reserve_more(_pool.allocated.rows() - had, _pool.allocated);
}

void device_log::close_blocks_at_requests() {
  auto const allocs = std::exchange(_pool.allocated, model::event_table{*_store});
  auto const requests = std::exchange(_pool.awaiting_free, model::event_table{*_store});
  auto const copy = [&](model::event_table const& from, std::size_t i, event_kind kind) {
    append(_pool.allocated,
           {{kind, from.time[i], from.address[i], from.size[i], from.site[i], from.position[i]},
            from.stream[i],
            from.private_pool[i]});
  };
  std::size_t request = 0;
  for (std::size_t alloc = 0; alloc < allocs.rows() || request < requests.rows();) {
    if (request == requests.rows() ||
        (alloc < allocs.rows() && allocs.position[alloc] < requests.position[request])) {
      copy(allocs, alloc++, event_kind::alloc);
    } else {
      copy(requests, request++, event_kind::free);
    }
  }
}

/// torch_npu keeps a workspace until it needs a larger one, but may call it inactive in the dump.
void device_log::keep_workspaces(std::span<model::final_segment> segments) const {
  for (auto& segment : segments) {
    if (!_workspaces.contains(segment.address) || segment.blocks.size() != 1) continue;
    auto& block = segment.blocks.front();
    if (block.state == status::idle)
      block = {block.address, block.size, block.size, 0, status::allocated};
  }
}

/// With `context="state"`, only the blocks of the dump have stacks.
void device_log::take_sites_from(std::span<model::final_segment const> segments) {
  auto& table = _pool.allocated;
  if (std::ranges::any_of(table.site, [](model::site_id site) { return site != 0; })) return;
  std::unordered_map<std::uint64_t, model::site_id, model::number_hash> sites;
  for (auto const& segment : segments) {
    for (auto const& block : segment.blocks) {
      if (block.site != 0) sites.emplace(block.address, block.site);
    }
  }
  for (auto i = table.rows(); !sites.empty() && i-- > 0;) {
    auto const last_use = sites.extract(table.address[i]);
    if (last_use && table.kind[i] == event_kind::alloc) table.site[i] = last_use.mapped();
  }
}

model::pool device_log::finish(std::span<model::final_segment> segments,
                               model::problem_counts& problems) && {
  flush_request();
  keep_workspaces(segments);
  take_sites_from(segments);
  // `skip_actions` can leave either half of a free out of the history.
  if (_has_requests && !_has_completions && !awaits_frees(segments)) {
    problems.add(model::problem::closed_at_request, std::ssize(_pool.awaiting_free.time));
    close_blocks_at_requests();
  }
  if (!_has_requests) _pool.awaiting_free = model::event_table{*_store};
  _pool.tracks_awaiting_free = true;
  _pool.sizes = model::size_meaning::requested;
  _pool.reserved.has_addresses = false;  // Any part of an expandable segment can be unmapped.
  return std::move(_pool);
}

}  // namespace memprof::readers::snapshot
