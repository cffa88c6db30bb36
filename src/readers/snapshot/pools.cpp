#include "memprof/errors.hpp"
#include "readers/snapshot/contents.hpp"
#include "readers/time_base.hpp"

// Puts the parts of a snapshot together, once all are read.

namespace memprof::readers::snapshot {
namespace {

/// The device number of pinned memory.
constexpr std::int64_t host = -1;

/// If none was used, they all stay, so that the answer is not empty.
void drop_unused_devices(std::map<std::int64_t, device_log>& logs, auto const& segments) {
  auto const is_unused = [&](auto const& entry) {
    return entry.second.is_unused() && !segments.contains(entry.first);
  };
  if (!std::ranges::all_of(logs, is_unused)) std::erase_if(logs, is_unused);
}

/// The recorder always takes Python stacks. Only autograd's own threads allocate without one.
void name_the_backward_pass(model::trace& trace) {
  auto const backward =
      trace.names.sites.intern({.scope = trace.names.strings.intern("backward pass")});
  for (auto& pool : trace.pools) {
    for (auto* table : {&pool.allocated, &pool.notices}) {
      for (std::size_t row = 0; row < table->rows(); ++row) {
        if (table->site[row] == 0 && table->kind[row] != model::event_kind::free)
          table->site[row] = backward;
      }
    }
  }
}

/// Ascend's snapshots have PyTorch's layout, and name no kind of device.
bool allocates_through_torch_npu(model::symbols const& names) {
  for (std::uint32_t id = 0; id < names.frames.size(); ++id) {
    auto const frame = names.frames[model::frame_id{id}];
    if (names.strings[frame.file].find("torch_npu/") != std::string_view::npos ||
        names.strings[frame.name].starts_with("c10_npu::"))
      return true;
  }
  return false;
}

std::string prefix_of_pools(std::map<std::int64_t, device_log> const& logs,
                            model::symbols const& names) {
  auto const has_workspaces = [](auto const& entry) { return entry.second.has_workspaces(); };
  return std::ranges::any_of(logs, has_workspaces) || allocates_through_torch_npu(names) ? "npu:"
                                                                                         : "cuda:";
}

void add_process_facts(value stated, model::trace& trace) {
  if (stated.type != kind::text) return;
  read_process_facts(trace.names.strings[static_cast<model::string_id>(stated.payload)], trace);
  name_the_backward_pass(trace);
}

}  // namespace

void contents::take_segments(value list, segments_by_device& taken) {
  std::map<std::int64_t, std::size_t> counts;
  for (auto const item : items_of(list)) {
    if (item.type != kind::segment) {
      throw input_error{"not recognised: the data is not a memory snapshot"};
    }
    ++counts[_segments[item.index()].device];
    model::limits::pools.enforce(counts.size());
  }
  for (auto const& [device, count] : counts) taken[device].reserve(taken[device].size() + count);
  model::limits::pools.enforce(taken.size());
  for (auto const item : items_of(list)) {
    // One that is listed twice is empty the second time.
    auto& stored = _segments[item.index()];
    auto const each = std::exchange(stored, {.device = stored.device});
    auto const blocks = std::span{_segment_blocks}.subspan(each.first_block, each.blocks);
    taken[each.device].push_back({each.address,
                                  each.size,
                                  each.stream,
                                  each.private_pool,
                                  each.is_expandable,
                                  {blocks.begin(), blocks.end()},
                                  each.address_span});
  }
}

device_log contents::take_log(value list) {
  return std::exchange(_logs[list.index()], device_log{_store});
}

std::map<std::int64_t, device_log> contents::take_logs(value device_traces) {
  std::map<std::int64_t, device_log> logs;
  for (std::int64_t device = 0; auto const item : items_of(device_traces)) {
    if (item.type == kind::log) {
      model::limits::pools.enforce(logs.size() + 1);
      logs.emplace(device, take_log(item));
    } else if (item.type != kind::empty_list) {
      _trace.problems.add(model::problem::invalid_event,
                          std::max<std::int64_t>(1, std::ssize(items_of(item))));
    }
    ++device;
  }
  if (device_traces.type == kind::log) {
    throw damaged_input{"damaged: device_traces holds events, not a list for each device"};
  }
  return logs;
}

void contents::finish(value top, bool is_whole) && {
  auto const parts = top.type == kind::root ? _roots[top.index()] : root{.segments = top};
  auto const is_list = [](value list) {
    return list.type == kind::list || list.type == kind::empty_list;
  };
  if (is_whole && !is_list(parts.segments) && !is_list(parts.device_traces)) {
    throw input_error{"not recognised: the data is not a memory snapshot"};
  }

  segments_by_device segments;
  if (is_whole) {
    take_segments(parts.segments, segments);
    take_segments(parts.host_segments, segments);
  }
  auto logs = take_logs(parts.device_traces);
  if (parts.host_traces.type == kind::log) logs.emplace(host, take_log(parts.host_traces));
  for (auto const& [device, held] : segments) logs.try_emplace(device, _store);
  drop_unused_devices(logs, segments);
  std::vector<annotation> marks;
  for (auto const item : items_of(parts.annotations)) {
    if (item.type == kind::annotation) marks.push_back(_annotations[item.index()]);
  }

  bool const has_clock =
      std::ranges::all_of(logs, [](auto const& entry) { return entry.second.has_all_times(); });
  auto const prefix = prefix_of_pools(logs, _trace.names);
  for (auto& [device, log] : logs) {
    auto& pool =
        _trace.pools.emplace_back(std::move(log).finish(segments[device], _trace.problems));
    pool.name = device == host ? "pinned" : prefix + std::to_string(device);
    if (parts.settings.type == kind::settings && device != host) {
      pool.stated_settings =
          _trace.names.strings[static_cast<model::string_id>(parts.settings.payload)];
    }
    if (is_whole && is_list(parts.segments)) pool.final_segments = std::move(segments[device]);
    if (has_clock) {
      apply_annotations(_trace, pool, device, marks);
      continue;
    }
    for (auto* table : pool.tables()) std::ranges::copy(table->position, table->time.begin());
  }
  _trace.clock = has_clock ? model::clock_kind::time : model::clock_kind::index;
  std::ranges::sort(_trace.pools, {}, &model::pool::name);
  add_process_facts(parts.process_facts, _trace);
  rebase_from_nanoseconds(_trace);
}

}  // namespace memprof::readers::snapshot
