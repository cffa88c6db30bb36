#include <algorithm>
#include <charconv>
#include <numeric>
#include <utility>

#include "model/sort.hpp"
#include "readers/chrome_trace/events.hpp"
#include "readers/json/tokens.hpp"
#include "readers/paddle/reader.hpp"
#include "readers/paddle/recording.hpp"

namespace memprof::readers::paddle {
namespace {

using model::problem;

constexpr auto npos = std::string_view::npos;
/// `ts` is rounded down to this.
constexpr std::int64_t tick_ns = 1000;

/// In the order of Paddle's enumeration.
constexpr auto memory_kinds =
    std::to_array<std::string_view>({"Allocate", "Free", "ReservedAllocate", "ReservedFree"});

constexpr auto arg_keys = std::to_array<std::string_view>(
    {"start_time", "end_time", "addr", "increase_bytes", "place", "current_allocated",
     "current_reserved", "peak_allocated", "peak_reserved"});
consteval std::size_t key(std::string_view name) { return json::place_of(name, arg_keys); }

constexpr std::array counter_keys{key("current_allocated"), key("current_reserved"),
                                  key("peak_allocated"), key("peak_reserved")};

/// The number in `"4100(C++)"` or `"4100(Python)"`. A device's records have a bare number instead.
std::optional<std::uint64_t> host_thread(std::string_view tid) {
  if (!tid.starts_with('"')) return std::nullopt;
  std::uint64_t id = 0;
  auto const parsed = std::from_chars(tid.data() + 1, tid.data() + tid.size(), id);
  return parsed.ec == std::errc{} ? std::optional{id} : std::nullopt;
}

std::optional<std::int64_t> nanoseconds(std::string_view microseconds) {
  auto const ns = json::fixed_point(microseconds, 3);
  return ns && *ns >= 0 && *ns <= latest_time_ns ? ns : std::nullopt;
}

/// Nanoseconds from `"12.345 us"`, through a double and cut off, as VisualDL does it.
std::optional<std::int64_t> stated_time(std::string_view value) {
  auto const text = json::unquoted(value);
  constexpr std::string_view unit = " us";
  auto const exact_ns =
      text.ends_with(unit) ? json::plain_number(text.substr(0, text.size() - unit.size()), 3) : -1;
  // Of two exact doubles, the quotient is rounded just as the decimal would be.
  double microseconds = static_cast<double>(exact_ns) / 1000;
  if (exact_ns < 0 || exact_ns >= json::max_exact_double) {
    microseconds = -1;
    std::from_chars(text.data(), text.data() + text.size(), microseconds);
  }
  if (microseconds >= 0 && microseconds < 1e15) {
    return static_cast<std::int64_t>(microseconds * 1000);
  }
  return std::nullopt;
}

/// `conv2d` from `conv2d[12.345 us]`.
std::string_view without_duration(std::string_view name) {
  auto const bracket = name.rfind('[');
  return bracket != npos && bracket > 0 && name.ends_with(']') ? name.substr(0, bracket) : name;
}

/// Builds the tree from records in file order, where a memory event follows the span that holds it.
class tree_builder {
 public:
  explicit tree_builder(recording& out) : _out{out} { _out.contents().from_json = true; }

  void add_span(tree::span span, extent when, std::uint64_t thread, std::string_view name) {
    span.thread = enter(thread);
    span.name = intern(name, without_duration);
    _latest[span.thread] = _out.add_span(span, when);
  }

  void add_event(tree::event event, std::uint64_t kind, std::int64_t increase, std::uint64_t thread,
                 std::string_view place) {
    event.thread = enter(thread);
    event.span = _latest[event.thread];
    event.place = intern(place, std::identity{});
    _out.add_event(event, kind, increase);
  }

  void count(problem what, std::int64_t times) { _out.problems().add(what, times); }

  void finish() {
    set_origin();
    nest();
  }

 private:
  /// A span, or a memory event that is not where the order of the file puts it.
  struct item {
    std::uint32_t thread;
    extent when;
    std::optional<extent> stated;
    std::size_t index;  ///< The events' follow those of the spans.
  };

  std::uint32_t enter(std::uint64_t thread) {
    if (_latest.empty() || thread != _thread_id) {
      _thread_id = thread;
      _thread = _out.thread(thread);
      if (_thread == _latest.size()) _latest.push_back(tree::root);
    }
    return _thread;
  }

  model::string_id intern(std::string_view value, auto shorten) {
    if (value.find('\\') == npos) return _out.intern(shorten(json::unquoted(value)));
    return _out.intern(shorten(std::string_view{json::text(value)}));
  }

  /// The last span that starts at 0 gives the origin. If none does, the earliest stands in.
  void set_origin() {
    auto& recorded = _out.contents();
    auto earliest = INT64_MAX;
    for (std::size_t index = 0; auto const& span : recorded.spans) {
      auto const begin = _out.extents()[index++].begin;
      if (span.type == tree::role::launch || span.stated_begin > earliest) continue;
      earliest = span.stated_begin;
      recorded.origin_ns = begin - earliest;
    }
  }

  /// In file order: the spans, then the events that need a place.
  void for_each_item(auto visit) const {
    auto const& recorded = _out.contents();
    auto const extents = _out.extents();
    for (std::size_t index = 0; index < extents.size(); ++index) {
      auto const& span = recorded.spans[index];
      visit(item{span.thread, extents[index], extent{span.stated_begin, span.stated_end}, index});
    }
    // Only a file that was filtered, reordered or damaged has any of these.
    for (std::size_t index = 0; index < recorded.events.size(); ++index) {
      auto const& event = recorded.events[index];
      if (event.span == tree::root || may_hold(extents[event.span], event.time_ns)) continue;
      visit(item{event.thread, {event.time_ns, event.time_ns}, {}, extents.size() + index});
    }
  }

  static bool may_hold(extent span, std::int64_t time) {
    auto const float_error = (span.end - span.begin) >> 22;
    return time >= span.begin && time <= span.end + float_error + tick_ns;
  }

  static std::array<std::int64_t, 3> order_of(item const& each) {
    return {each.when.begin, each.stated ? each.stated->begin : INT64_MAX, -each.when.end};
  }

  bool is_each_thread_in_order() const {
    std::vector<std::array<std::int64_t, 3>> latest(_latest.size(), {INT64_MIN});
    bool in_order = true;
    for_each_item([&](item const& next) {
      in_order = in_order && std::exchange(latest[next.thread], order_of(next)) <= order_of(next);
    });
    return in_order;
  }

  /// Finds each span's parent.
  void nest() {
    auto& recorded = _out.contents();
    std::vector<std::vector<item>> open_by_thread(_latest.size());
    auto const place = [&](item const& next) {
      auto& open = open_by_thread[next.thread];
      while (!open.empty() && !holds(open.back(), next)) open.pop_back();
      auto const parent = open.empty() ? tree::root : static_cast<std::uint32_t>(open.back().index);
      if (next.index < recorded.spans.size()) {
        recorded.spans[next.index].parent = parent;
        open.push_back(next);
      } else {
        recorded.events[next.index - recorded.spans.size()].span = parent;
      }
    };
    if (is_each_thread_in_order()) {
      for_each_item(place);
      return;
    }
    model::column<item> all{recorded.spans.store()};
    for_each_item([&](item const& next) { all.push_back(next); });
    model::stable_sort(all, {}, order_of);
    std::ranges::for_each(all, place);
  }

  /// Rounding keeps the order of stated times, but in a long trace it merges them. `ts` and `dur`
  /// then decide; as either end may be a microsecond off, by the middle.
  static bool holds(item const& outer, item const& inner) {
    if (inner.stated && inner.stated->begin < outer.stated->end) return true;
    if (inner.stated && inner.stated->end > outer.stated->end) return false;
    return std::midpoint(inner.when.begin, inner.when.end) <= outer.when.end;
  }

  recording& _out;
  std::vector<std::uint32_t> _latest;  ///< By thread: its last span so far.
  std::uint64_t _thread_id = 0;
  std::uint32_t _thread = 0;
};

class event_batch final : public chrome_trace::batch {
 public:
  explicit event_batch(tree_builder& builder) : _builder{builder} {}

  void clear() override {
    _spans.clear();
    _events.clear();
    _invalid_events = _invalid_spans = 0;
  }

  void add(chrome_trace::event const& next) override {
    if (next.phase() == R"("X")") {
      add_span(next);
    } else if (next.name() == R"("[memory]")" && !add_memory(next)) {
      ++_invalid_events;
    }
  }

  void commit() override {
    std::size_t spans = 0;
    auto const add_spans = [&](std::size_t end) {
      for (; spans < end; ++spans) {
        auto const& each = _spans[spans];
        _builder.add_span(each.span, each.when, each.thread, each.name);
      }
    };
    for (auto const& each : _events) {
      add_spans(each.spans_before);
      _builder.add_event(each.event, each.kind, each.increase, each.thread, each.place);
    }
    add_spans(_spans.size());
    _builder.count(problem::invalid_event, _invalid_events);
    _builder.count(problem::invalid_span, _invalid_spans);
  }

 private:
  struct span_record {
    tree::span span;
    extent when;
    std::uint64_t thread;
    std::string_view name;
  };

  struct memory_record {
    tree::event event;
    std::uint64_t kind;
    std::int64_t increase;
    std::uint64_t thread;
    std::string_view place;
    std::size_t spans_before;
  };

  void add_span(chrome_trace::event const& next) {
    auto const type = json::unquoted(next.category());
    if (!next.tid().starts_with('"') || type.ends_with("Runtime")) return;
    auto const thread = host_thread(next.tid());
    auto const begin = nanoseconds(next.time());
    auto const duration = nanoseconds(next.duration());
    auto const stated_begin = stated_time(next.arg(key("start_time")));
    auto const stated_end = stated_time(next.arg(key("end_time")));
    if (!thread || !begin || !duration || *duration > latest_time_ns - *begin || !stated_begin ||
        !stated_end) {
      ++_invalid_spans;
      return;
    }
    _spans.push_back(
        {{.stated_begin = *stated_begin, .stated_end = *stated_end, .type = role_of(type)},
         {*begin, *begin + *duration},
         *thread,
         next.name()});
  }

  bool add_memory(chrome_trace::event const& next) {
    auto const thread = host_thread(next.tid());
    auto const time = nanoseconds(next.time());
    auto const address = json::address(json::unquoted(next.arg(key("addr"))));
    auto const increase = json::integer(next.arg(key("increase_bytes")));
    auto const place = next.arg(key("place"));
    if (!thread || !time || !address || !increase || !place.starts_with('"')) return false;
    tree::event event{.time_ns = *time, .address = *address};
    for (std::size_t i = 0; i < counter_keys.size(); ++i) {
      auto const counter = json::address(next.arg(counter_keys[i]));
      if (!counter) return false;
      event.counters[i] = *counter;
    }
    auto const kind =
        std::ranges::find(memory_kinds, json::unquoted(next.category())) - memory_kinds.begin();
    _events.push_back(
        {event, static_cast<std::uint64_t>(kind), *increase, *thread, place, _spans.size()});
    return true;
  }

  tree_builder& _builder;
  std::vector<span_record> _spans;
  std::vector<memory_record> _events;
  std::int64_t _invalid_events = 0;
  std::int64_t _invalid_spans = 0;
};

void read_capacities(std::string const& metadata, recording& out) {
  for (auto const device :
       json::elements(json::find(json::members(metadata), "deviceProperties"))) {
    auto const properties = json::members(device);
    auto const id = json::address(json::find(properties, "id"));
    auto const bytes = json::address(json::find(properties, "totalGlobalMem"));
    if (id && bytes) out.set_capacity(*id, *bytes);
  }
}

}  // namespace

bool recognises_json(std::string_view head) {
  if (!chrome_trace::is_chrome_trace(head)) return false;
  auto const members = head.substr(0, head.find(R"("traceEvents")"));
  // Paddle 3 corrected the spelling.
  if (members.find(R"("span_indx")") != npos || members.find(R"("span_index")") != npos)
    return true;
  // Once it is saved again, its events may come first.
  auto const has = [head](std::string_view mark) { return head.find(mark) != npos; };
  return (has(R"-((C++)")-") || has(R"-((Python)")-")) &&
         (has(R"("start_time")") || has(R"("increase_bytes")"));
}

model::trace read_json(io::input_file& file, model::column_store& store) {
  recording out{store};
  tree_builder builder{out};
  auto const metadata = chrome_trace::read_events(
      file, arg_keys, [&] { return std::make_unique<event_batch>(builder); }, out.trace());
  read_capacities(metadata, out);
  builder.finish();
  return std::move(out).finish();
}

}  // namespace memprof::readers::paddle
