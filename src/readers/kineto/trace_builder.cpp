#include "readers/kineto/trace_builder.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "model/event_rows.hpp"
#include "model/limits.hpp"
#include "readers/gpu_work.hpp"
#include "readers/json/parser.hpp"
#include "readers/json/tokens.hpp"
#include "readers/kineto/attribution.hpp"
#include "readers/kineto/host_memory.hpp"
#include "readers/kineto/ties.hpp"
#include "readers/process_facts.hpp"
#include "readers/time_base.hpp"

namespace memprof::readers::kineto {
namespace {

constexpr std::int64_t cpu_type = 0;

/// As `torch.device` prints it.
std::string device_name(device_key device) {
  auto const [type, index] = device;
  if (type == cpu_type) return "cpu";
  static std::map<std::int64_t, std::string_view> const names{
      {1, "cuda"}, {6, "hip"},  {9, "xla"},   {12, "xpu"},
      {13, "mps"}, {15, "hpu"}, {19, "mtia"}, {20, "privateuseone"}};
  auto const known = names.find(type);
  auto const name =
      known == names.end() ? fmt::format("device_type_{}", type) : std::string{known->second};
  return index < 0 ? name : fmt::format("{}:{}", name, index);
}

}  // namespace

std::uint32_t trace_builder::thread_of(thread_key thread) {
  auto const [entry, is_new] =
      _threads.try_emplace({std::string{thread.pid}, std::string{thread.tid}},
                           static_cast<std::uint32_t>(_threads.size()));
  if (is_new) _trace.threads.push_back({.name = _trace.names.strings.intern(thread.tid)});
  return entry->second;
}

model::pool& trace_builder::pool_of(device_key device) {
  if (device.type == cpu_type || device.index < 0) device.index = -1;
  if (auto const known = _pools.find(device); known != _pools.end()) return known->second;
  model::limits::pools.enforce(_pools.size() + 1);
  auto& pool = _pools.try_emplace(device, device_name(device), _store).first->second;
  pool.sizes =
      device.type == cpu_type ? model::size_meaning::requested : model::size_meaning::whole_blocks;
  pool.allocated.has_counter = true;
  return pool;
}

inline void trace_builder::add(memory_record const& event, std::uint32_t thread,
                               model::pool& pool) {
  model::event row{.kind = event.bytes > 0 ? model::event_kind::alloc : model::event_kind::free,
                   .time = event.time,
                   .address = event.address,
                   .size = std::abs(event.bytes),
                   .position = _position++,
                   .thread = thread};
  if (event.failed) {
    row.kind = model::event_kind::oom;
    row.size = 0;
    pool.notices.requested.set(pool.notices.append(row), event.bytes);
    pool.notices.counter.push_back(event.total_reserved);
    pool.notices.has_counter = true;
    return;
  }
  auto& table = pool.allocated;
  pool.stats.reserved.set(table.append(row), event.total_reserved);
  table.counter.push_back(event.total_allocated);
  table.has_counter = table.has_counter && event.has_total_allocated;
  table.has_addresses = table.has_addresses && event.has_address;
}

void trace_builder::add(records& found) {
  constexpr auto not_yet = UINT32_MAX;
  std::vector<std::uint32_t> threads(found.threads.size(), not_yet);
  auto const renumber = [&](std::uint32_t thread) {
    if (threads[thread] == not_yet) threads[thread] = thread_of(found.threads[thread]);
    return threads[thread];
  };
  _spans.add_texts(found);
  for (std::span<span_record const> rest{found.spans}; !rest.empty();) {
    auto const thread = rest.front().thread;
    auto const end =
        std::ranges::find_if(rest, [&](auto const& each) { return each.thread != thread; });
    _spans.add({rest.begin(), end}, renumber(thread), _pages);
    rest = {end, rest.end()};
  }
  if (_position == 0 && !found.memory.empty()) {
    _trace.pid = json::integer(found.threads[found.memory[0].thread].pid);
  }
  for (std::span rest{found.memory}; !rest.empty();) {
    auto const device = rest.front().device;
    auto& pool = pool_of(device);
    auto const had = pool.allocated.rows();
    for (; !rest.empty() && rest.front().device == device; rest = rest.subspan(1)) {
      add(rest.front(), renumber(rest.front().thread), pool);
    }
    _pages.reserve_more(pool.allocated.rows() - had, pool.allocated);
    _pages.reserve_more(pool.allocated.rows() - had, pool.stats.reserved.storage());
  }
  _trace.problems += found.problems;
  _gpu_work += found.gpu_work;
}

void trace_builder::read_metadata(std::string_view metadata) {
  auto const top = json::members(metadata);
  auto const base = json::integer(json::find(top, "baseTimeNanoseconds")).value_or(0);
  if (base > 0 && base < model::magnitude_limit) _trace.base_ns = base;
  _trace.host = json::text(json::find(top, "host_name"));
  auto const distributed = json::members(json::find(top, "distributedInfo"));
  _trace.rank = json::integer(json::find(distributed, "rank"));
  _trace.world_size = json::integer(json::find(distributed, "world_size"));
  for (auto const device : json::elements(json::find(top, "deviceProperties"))) {
    auto const properties = json::members(device);
    auto const index = json::integer(json::find(properties, "id"));
    auto const capacity = json::integer(json::find(properties, "totalGlobalMem"));
    for (auto& [key, pool] : _pools) {
      if (key.index >= 0 && key.index == index && capacity > 0) pool.capacity = capacity;
    }
  }
}

void trace_builder::finish(std::string_view metadata) && {
  read_metadata(metadata);
  _spans.finish();
  auto const facts = json::find(json::members(metadata), process_facts_key);
  for (auto& [device, pool] : _pools) {
    auto const by_time = rows_by_time(pool.allocated, _store);
    order_ties(pool, by_time);
    if (device.type == cpu_type) count_shared_memory(pool.allocated, by_time);
    attribute(_spans, _trace, pool.allocated, by_time);
    attribute(_spans, _trace, pool.notices, rows_by_time(pool.notices, _store));
    auto const is_stated = [](std::int64_t counter) { return counter != 0; };
    if (!pool.allocated.has_counter && std::ranges::any_of(pool.allocated.counter, is_stated)) {
      _trace.problems.add(model::problem::unusable_counters);
    }
    pool.allocated.has_counter = pool.allocated.has_counter && pool.allocated.rows() > 0;
    if (device.type == cpu_type) add_older_weights(facts, _trace.names, pool);
    _trace.pools.push_back(std::move(pool));
  }
  std::ranges::sort(_trace.pools, {}, &model::pool::name);
  read_process_facts(facts, _trace);
  note_gpu_work(_trace, _gpu_work);
  rebase_from_nanoseconds(_trace);
}

}  // namespace memprof::readers::kineto
