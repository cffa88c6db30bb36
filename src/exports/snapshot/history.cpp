#include "exports/snapshot/history.hpp"

#include "exports/snapshot/heap.hpp"
#include "io/side_task.hpp"
#include "replay/event_order.hpp"
#include "replay/segments/layout_replay.hpp"

namespace memprof::exports::snapshot {

using namespace replay;

namespace {

using status = model::final_block::status;

entry entry_of(model::event_table const& table, std::size_t row, action what) {
  return {what,
          table.time[row],
          table.address[row],
          table.size[row],
          table.site[row],
          table.tensor[row],
          table.stream[row],
          -1,
          table.private_pool[row]};
}

bool has_recorded_segments(model::pool const& pool) {
  return pool.final_segments && pool.allocated.has_addresses && !pool.allocated.addresses_are_keys;
}

class history_builder {
 public:
  history_builder(selected_trace const& selected, replayed_pool const& replayed,
                  listener const& emit)
      : _replayed{replayed},
        _pool{*replayed.pool},
        _table{replayed.table()},
        _window{selected.window},
        _emit{emit},
        _heap{emit},
        _ooms{failed_rows(_pool.notices, _window)} {}

  std::vector<model::final_segment> run() && {
    auto const& window = _replayed.answer.window;
    auto const& at_start = _replayed.answer.live_sets.front();
    _next_event = window.begin;
    if (has_recorded_segments(_pool)) open_layout(at_start);
    allocate_earlier_blocks(at_start);
    for_each_event(_replayed, [this](pool_event event) {
      if (_window.contains(event.time())) add(event);
    });

    auto blocks = _heap.live_blocks();
    if (!_segments) return tiled(_heap.used().segments(), std::move(blocks));
    _finding_layout.wait();
    auto const& map = _layout->advance(_next_event, _next_reserved);
    for (auto& block : blocks) block.size = map.block_size_at(block.address).value_or(block.size);
    return tiled(segments_of(map), std::move(blocks));
  }

 private:
  void open_layout(engine::live_set const& at_start) {
    auto const& times = _pool.reserved.time;
    while (_next_reserved < times.size() && times[_next_reserved] < _window.from) ++_next_reserved;
    _segments.emplace(_pool, _next_reserved, *_replayed.store);
    auto const in_window =
        std::ranges::count_if(times, [&](auto time) { return _window.contains(time); });
    // Only the end needs the blocks' places in the segments.
    _finding_layout.start(
        [this, &at_start, first = _next_reserved, count = static_cast<std::size_t>(in_window)] {
          _layout.emplace(_replayed, at_start, first);
          _layout->advance(_replayed.answer.window.end, first + count);
        });
  }

  /// Where the file puts the block of a row.
  std::optional<std::uint64_t> address_of(std::size_t row) {
    bool const has_keys = _table.addresses_are_keys || _replayed.trace->plan;
    if (!has_keys) return if_in_a_segment(_table.address[row]);
    if (_table.offset[row] < 0) return std::nullopt;
    return static_cast<std::uint64_t>(_table.offset[row]);
  }

  std::optional<std::uint64_t> if_in_a_segment(std::uint64_t address) {
    if (_segments && !_segments->map.traits_at(address)) return std::nullopt;
    return address;
  }

  /// The time of the first thing that there is to tell.
  std::int64_t start_time() const {
    auto first = _window.until;
    if (_next_event < _replayed.answer.window.end) first = _table.time[_replayed.row(_next_event)];
    if (!_ooms.empty()) first = std::min(first, _pool.notices.time[_ooms.front()]);
    if (_segments && _next_reserved < _pool.reserved.rows()) {
      first = std::min(first, _pool.reserved.time[_next_reserved]);
    }
    if (_replayed.answer.window.events() == 0) first = std::min<std::int64_t>(first, 0);
    return std::max(first, _window.from);
  }

  /// Oldest first, which is how viewers stack them.
  void allocate_earlier_blocks(engine::live_set const& at_start) {
    auto const time = start_time();
    auto unexplained = _replayed.bytes(_replayed.answer.window.start_level);
    if (!_table.has_addresses) {
      _nameless.allocate(time, unexplained);
      return;
    }
    std::vector<std::size_t> older_rows;
    for (auto at = _next_event; at < _replayed.answer.order.events; ++at) {
      if (_replayed.partner(at) == engine::before_trace) older_rows.push_back(_replayed.row(at));
    }
    for (auto const row : older_rows) unexplained -= _table.size[row];
    for (auto const* block : _replayed.untouched) unexplained -= block->requested;
    for (auto const begin : at_start.blocks) unexplained -= _table.size[_replayed.row(begin)];

    if (unexplained > 0) _heap.allocate({.time = time, .size = unexplained, .site = older}, {});
    for (auto const* block : _replayed.untouched) {
      auto const address = _heap.allocate(
          {.time = time, .size = block->requested, .site = block->site == 0 ? older : block->site},
          if_in_a_segment(block->address));
      if (block->state == status::awaiting_free) _heap.request_free(address, {.time = time});
    }
    for (auto const row : older_rows) {
      open(row, {.time = time, .size = _table.size[row], .site = older});
    }
    for (auto const begin : at_start.blocks) {
      auto const row = _replayed.row(begin);
      auto block = entry_of(_table, row, action::alloc);
      block.time = time;
      open(row, block);
    }
    request_earlier_frees(time);
  }

  void request_earlier_frees(std::int64_t time) {
    auto const& awaiting = _pool.awaiting_free;
    std::map<std::uint64_t, std::size_t> pending;
    for (std::size_t row = 0; row < awaiting.rows() && awaiting.time[row] < _window.from; ++row) {
      pending.erase(awaiting.address[row]);
      if (opens_block(awaiting.kind[row])) {
        pending.emplace(awaiting.address[row], row);
      }
    }
    for (auto const& [address, row] : pending) emit_request(row, time);
  }

  void open(std::size_t row, entry const& block) {
    _addresses[_table.address[row]] = _heap.allocate(block, address_of(row));
  }

  void emit_event(std::size_t row) {
    auto const event = entry_of(_table, row, action::alloc);
    bool const allocates = opens_block(_table.kind[row]);
    if (!_table.has_addresses) {
      allocates ? _nameless.allocate(event.time, event.size)
                : _nameless.free(event.time, event.size);
      return;
    }
    // An allocation has a partner too, if the free of the block before it was lost.
    if (_replayed.partner(_next_event) != engine::no_position) {
      _heap.free(_addresses.extract(event.address).mapped(), event);
    }
    if (allocates) open(row, event);
  }

  void add(pool_event event) {
    if (event.at >= 0) {
      emit_event(event.row);
      ++_next_event;
    } else if (event.kind() == model::event_kind::free_requested) {
      emit_request(event.row, event.time());
    } else if (event.kind() == model::event_kind::oom) {
      emit_oom(event.row);
    } else if (_segments) {
      emit_segment();
    }
  }

  void emit_request(std::size_t row, std::int64_t time) {
    auto cause = entry_of(_pool.awaiting_free, row, action::free_requested);
    cause.time = time;
    auto const known = _addresses.find(cause.address);
    if (known != _addresses.end()) {
      _heap.request_free(known->second, cause);
    }
  }

  void emit_segment() {
    bool const grows = opens_block(_pool.reserved.kind[_next_reserved]);
    auto change = entry_of(_pool.reserved, _next_reserved,
                           grows ? action::segment_alloc : action::segment_free);
    auto const before = _segments->map.traits_at(change.address);
    _segments->advance(++_next_reserved);
    auto const traits = grows ? _segments->map.traits_at(change.address) : before;
    // Older dumps do not say which segments expand, but then a change is to a part of one.
    auto const end = change.address + static_cast<std::uint64_t>(change.size);
    if (traits && (traits->is_expandable || traits->base != change.address ||
                   _segments->map.traits_at(end) == traits)) {
      change.what = grows ? action::segment_map : action::segment_unmap;
    }
    _emit(change);
  }

  void emit_oom(std::size_t row) {
    auto failure = entry_of(_pool.notices, row, action::oom);
    failure.size = _pool.notices.requested[row];
    failure.device_free = _pool.notices.device_free[row];
    _emit(failure);
  }

  replayed_pool const& _replayed;
  model::pool const& _pool;
  model::event_table const& _table;
  engine::time_range _window;
  listener const& _emit;
  heap _heap;
  nameless_blocks _nameless{_heap};
  std::unordered_map<std::uint64_t, std::uint64_t, model::number_hash>
      _addresses;                           ///< In the heap, by the file's.
  std::optional<segment_replay> _segments;  ///< If the file has them.
  std::optional<layout_replay> _layout;
  std::vector<std::size_t> _ooms;
  engine::position _next_event = 0;
  std::size_t _next_reserved = 0;
  io::side_task _finding_layout;
};

}  // namespace

std::vector<model::final_segment> list_history(selected_trace const& selected,
                                               model::pool const& pool, listener const& emit) {
  auto const start = selected.window.from == INT64_MIN
                         ? engine::moment::after_events(0)
                         : engine::moment::at_time(selected.window.from - 1);
  auto const replayed = replay_pool(
      selected, pool, {.live_sets = {start}, .list_live_blocks = true, .partners = true});
  return history_builder{selected, replayed, emit}.run();
}

std::string made_up_parts(selected_trace const& selected) {
  if (std::ranges::any_of(selected.pools,
                          [](auto* pool) { return !pool->allocated.has_addresses; })) {
    return "Without addresses, the snapshot's blocks are stand-ins that only add up to the levels.";
  }
  if (std::ranges::all_of(selected.pools,
                          [](auto* pool) { return has_recorded_segments(*pool); })) {
    return "";
  }
  return "The file has no segments, so the snapshot's are drawn around its blocks, and do not "
         "tell what was reserved.";
}

}  // namespace memprof::exports::snapshot
