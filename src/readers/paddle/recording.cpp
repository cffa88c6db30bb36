#include "readers/paddle/recording.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

#include "io/side_task.hpp"
#include "model/limits.hpp"
#include "readers/gpu_work.hpp"
#include "readers/paddle/ties.hpp"

namespace memprof::readers::paddle {
namespace {

using model::event_kind;
using model::problem;
using model::string_id;
using role = tree::role;

/// In the order of Paddle's enumeration.
constexpr auto span_types = std::to_array<std::pair<std::string_view, role>>({
    {"Operator", role::op},
    {"Dataloader", role::annotation},
    {"ProfileStep", role::step},
    {"CudaRuntime", role::other},
    {"Kernel", role::launch},
    {"Memcpy", role::launch},
    {"Memset", role::launch},
    {"UserDefined", role::other},
    {"OperatorInner", role::op_inner},
    {"Forward", role::annotation},
    {"Backward", role::annotation},
    {"Optimization", role::annotation},
    {"Communication", role::other},
    {"PythonOp", role::other},
    {"PythonUserDefined", role::annotation},
});
constexpr std::array event_kinds{event_kind::alloc, event_kind::free, event_kind::reserve,
                                 event_kind::release};

constexpr std::int64_t half_limit = model::magnitude_limit / 2;
constexpr std::string_view cpu_place = "Place(cpu)";
constexpr std::string_view pinned_place = "Place(gpu_pinned)";

/// 3 for `ProfileStep#3`.
std::int64_t step_number(std::string_view name) {
  name.remove_prefix(name.rfind('#') + 1);
  auto number = model::no_step;
  std::from_chars(name.data(), name.data() + name.size(), number);
  return std::max(number, model::no_step);
}

/// Works out the site and the step of a span, once, and only if an event needs them.
class span_contexts {
 public:
  struct context {
    model::stack_id stack{};
    string_id op{};
    string_id annotation{};
    string_id innermost{};  ///< For want of the two above.
    model::site_id site = 0;
    std::int64_t step = model::no_step;
  };

  span_contexts(tree const& recorded, model::symbols& names)
      : _spans{recorded.spans}, _names{names}, _contexts{recorded.spans.store()} {
    _contexts.assign(_spans.size(), {});
  }

  context of(std::uint32_t span) {
    for (; span != tree::root && _contexts[span].stack == model::stack_id::empty;
         span = _spans[span].parent) {
      _waiting.push_back(span);
    }
    auto known = span == tree::root ? context{} : _contexts[span];
    for (; !_waiting.empty(); _waiting.pop_back()) {
      known = _contexts[_waiting.back()] = enter(known, _spans[_waiting.back()]);
    }
    return known;
  }

 private:
  context enter(context inside, tree::span const& span) {
    auto name = span.name;
    if (span.type == role::step) {
      // Without its number, so that a site is the same in every step.
      auto const text = _names.strings[name];
      inside.step = step_number(text);
      name = _names.strings.intern(text.substr(0, text.rfind('#')));
    }
    inside.stack = _names.push(inside.stack, {.name = name});
    inside.innermost = name;
    if (span.type == role::op) inside.op = name;
    if (span.type == role::annotation) inside.annotation = name;
    inside.site =
        _names.sites.intern({inside.stack, inside.op,
                             inside.op == string_id::empty ? inside.innermost : inside.annotation});
    return inside;
  }

  std::span<tree::span const> _spans;
  model::symbols& _names;
  model::column<context> _contexts;
  std::vector<std::uint32_t> _waiting;
};

/// Which of a place's counters can be believed.
struct counter_facts {
  bool usable = true;
  bool has_reservations = false;
  bool reserved_is_stale = false;

  void add(tree::event const& event) {
    usable = usable && std::ranges::max(event.counters) < std::uint64_t{half_limit};
    has_reservations = has_reservations || event.is_reservation();
    // The CPU allocator reserves without a word, and its events repeat the first figure.
    reserved_is_stale =
        reserved_is_stale || event.counters[tree::reserved] < event.counters[tree::allocated];
  }

  bool knows_reserved() const { return usable && (has_reservations || !reserved_is_stale); }
};

void add_counters(model::pool& pool, std::size_t row, tree::event const& event,
                  counter_facts const& facts) {
  if (!facts.usable) return;
  auto const counter = [&](tree::counter which) {
    return static_cast<std::int64_t>(event.counters[which]);
  };
  auto& table = event.is_reservation() ? pool.reserved : pool.allocated;
  table.has_counter = true;
  table.counter.push_back(counter(event.is_reservation() ? tree::reserved : tree::allocated));
  if (facts.knows_reserved()) {
    auto& earliest = pool.stats.first_peak_reserved;
    earliest = std::min(earliest.value_or(INT64_MAX), counter(tree::peak_reserved));
  }
  if (event.is_reservation()) return;
  pool.stats.lifetime_peak.set(row, counter(tree::peak_allocated));
  if (facts.knows_reserved() && !facts.has_reservations) {
    pool.stats.reserved.set(row, counter(tree::reserved));
  }
}

}  // namespace

role role_of(std::uint64_t type) {
  return type < span_types.size() ? span_types[type].second : role::launch;
}

role role_of(std::string_view type) {
  for (auto const& [name, known] : span_types) {
    if (name == type) return known;
  }
  return role::launch;
}

recording::recording(model::column_store& store) : _store{store}, _tree{store}, _extents{store} {}

std::uint32_t recording::thread(std::uint64_t id) {
  auto const [entry, is_new] =
      _threads.try_emplace(id, static_cast<std::uint32_t>(_trace.threads.size()));
  if (is_new) {
    _trace.threads.push_back({.name = intern(std::to_string(id))});
    _tree.thread_ids.push_back(id);
  }
  return entry->second;
}

void recording::set_capacity(std::uint64_t gpu, std::uint64_t bytes) {
  if (bytes == 0 || bytes >= std::uint64_t{half_limit}) return;
  _capacities[fmt::format("Place(gpu:{})", gpu)] = static_cast<std::int64_t>(bytes);
}

std::uint32_t recording::add_span(tree::span const& span, extent when) {
  model::limits::objects.enforce(_extents.size() + 1);
  _tree.spans.push_back(span);
  _extents.push_back(when);
  return static_cast<std::uint32_t>(_extents.size() - 1);
}

void recording::add_event(tree::event event, std::uint64_t kind, std::int64_t increase) {
  bool const known = kind < event_kinds.size();
  if (known) event.kind = event_kinds[kind];
  if (!known || increase <= -half_limit || increase >= half_limit ||
      (opens_block(event.kind) ? increase < 0 : increase > 0) || event.time_ns < 0 ||
      event.time_ns > latest_time_ns) [[unlikely]] {
    _trace.problems.add(problem::invalid_event);
    return;
  }
  event.size = std::abs(increase);
  _tree.events.push_back(event);
}

void recording::set_base() {
  auto base = _extents.empty() && _tree.events.empty() ? 0 : latest_time_ns;
  for (auto const& span : _extents) base = std::min(base, span.begin);
  if (!_tree.from_json) _tree.origin_ns = base;
  for (auto const& event : _tree.events) base = std::min(base, event.time_ns);
  _trace.base_ns = base;
}

std::int64_t recording::trace_time(std::int64_t ns) const {
  model::limits::thread_duration.enforce(static_cast<std::uint64_t>(ns - _trace.base_ns));
  return (ns - _trace.base_ns) * 1000;
}

void recording::add_steps() {
  for (std::size_t index = 0; index < _extents.size(); ++index) {
    auto const& span = _tree.spans[index];
    if (span.type != role::step) continue;
    _trace.spans.push_back({span.name, span.thread, trace_time(_extents[index].begin),
                            trace_time(_extents[index].end),
                            step_number(_trace.names.strings[span.name])});
  }
  std::ranges::stable_sort(_trace.spans, {}, &model::span::begin);
}

std::int64_t recording::step_at(std::int64_t time) const {
  auto const later = std::ranges::upper_bound(_trace.spans, time, {}, &model::span::begin);
  if (later == _trace.spans.begin() || time > std::prev(later)->end) return model::no_step;
  return std::prev(later)->step;
}

std::size_t recording::pool_of(string_id place) {
  auto const [entry, is_new] = _pools.try_emplace(place, _trace.pools.size());
  if (is_new) {
    model::limits::pools.enforce(_pools.size());
    auto& pool = _trace.pools.emplace_back(std::string{_trace.names.strings[place]}, _store);
    // On a GPU, a reservation's address is that of the variable that received the pointer.
    pool.reserved.has_addresses = false;
    if (auto const found = _capacities.find(pool.name); found != _capacities.end()) {
      pool.capacity = found->second;
    }
  }
  return entry->second;
}

model::trace recording::finish(nesting_rule nest) && {
  io::side_task nesting;
  if (nest) nesting.start([this, nest] { nest(_tree, _extents); });
  set_base();
  add_steps();

  std::vector<counter_facts> facts;
  for (auto const& event : _tree.events) {
    auto const pool = pool_of(event.place);
    facts.resize(_trace.pools.size());
    facts[pool].add(event);
  }
  auto const cpu = intern(cpu_place);
  auto const pinned = intern(pinned_place);
  if (_pools.contains(cpu) && _pools.contains(pinned)) {  // Their counters hold the sum of both.
    facts[pool_of(cpu)].usable = facts[pool_of(pinned)].usable = false;
  }
  for (auto const& each : facts) {
    if (!each.usable) {
      _trace.problems.add(problem::unusable_counters);
    } else if (!each.knows_reserved()) {
      _trace.problems.add(problem::stale_reserved);
    }
  }

  auto const ranks =
      rank_ties(_tree, [=](string_id place) { return place == pinned ? cpu : place; });
  nesting.wait();
  span_contexts contexts{_tree, _trace.names};
  for (std::size_t index = 0; index < _tree.events.size(); ++index) {
    auto const& event = _tree.events[index];
    auto const context = contexts.of(event.span);
    auto const time = trace_time(event.time_ns);
    auto const pool_index = pool_of(event.place);
    auto& pool = _trace.pools[pool_index];
    auto& table = event.is_reservation() ? pool.reserved : pool.allocated;
    auto const row = table.append({event.kind, time + ranks[index], event.address, event.size,
                                   context.site, static_cast<std::int64_t>(index), event.thread});
    // Only the main thread has step spans.
    table.step.set(row, context.step != model::no_step ? context.step : step_at(time));
    add_counters(pool, row, event, facts[pool_index]);
  }
  std::ranges::sort(_trace.pools, {}, &model::pool::name);
  note_gpu_work(_trace, _gpu_work);
  _trace.paddle = std::move(_tree);
  return std::move(_trace);
}

}  // namespace memprof::readers::paddle
