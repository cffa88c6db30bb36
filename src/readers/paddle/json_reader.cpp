#include <algorithm>
#include <charconv>
#include <functional>

#include "readers/chrome_trace/events.hpp"
#include "readers/json/tokens.hpp"
#include "readers/paddle/nesting.hpp"
#include "readers/paddle/reader.hpp"
#include "readers/paddle/recording.hpp"

namespace memprof::readers::paddle {
namespace {

using model::problem;

constexpr auto npos = std::string_view::npos;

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
class host_thread {
 public:
  /// False if `tid` has none.
  bool read(std::string_view tid) {
    if (tid == _latest) return _is_valid;
    _latest = tid;
    _is_valid =
        tid.starts_with('"') && std::from_chars(tid.begin() + 1, tid.end(), _id).ec == std::errc{};
    return _is_valid;
  }

  std::uint64_t id() const { return _id; }

 private:
  std::string _latest;
  std::uint64_t _id = 0;
  bool _is_valid = false;
};

/// Negative if the value is no possible time.
std::int64_t nanoseconds(std::string_view microseconds) {
  auto const ns = json::scaled_number(microseconds, 3);
  return ns <= latest_time_ns ? ns : -1;
}

/// Nanoseconds from `"12.345 us"`, through a double and cut off, as VisualDL does it; or else -1.
std::int64_t stated_time(std::string_view value) {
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
  return microseconds >= 0 && microseconds < 1e15 ? static_cast<std::int64_t>(microseconds * 1000)
                                                  : -1;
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

  void add_span(tree::span const& span, extent when, std::uint64_t thread, std::string_view name) {
    auto const index = _out.add_span(span, when);
    auto& added = _out.contents().spans[index];
    added.thread = enter(thread);
    added.name = intern(name, without_duration);
    _latest[added.thread] = index;
  }

  void add_event(tree::event event, std::uint64_t kind, std::int64_t increase, std::uint64_t thread,
                 std::string_view place) {
    event.thread = enter(thread);
    event.span = _latest[event.thread];
    event.place = intern(place, std::identity{});
    _out.add_event(event, kind, increase);
  }

  void count(problem what, std::int64_t times) { _out.problems().add(what, times); }
  void count_gpu_work(std::int64_t calls) { _out.count_gpu_work(calls); }

 private:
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

  recording& _out;
  std::vector<std::uint32_t> _latest;  ///< By thread: its last span so far.
  std::uint64_t _thread_id = 0;
  std::uint32_t _thread = 0;
};

class event_batch final : public chrome_trace::batch {
 public:
  explicit event_batch(tree_builder& builder) : _builder{builder} {}

  void clear() override {
    _spans.resize(0);
    _events.resize(0);
    _invalid_events = _invalid_spans = _gpu_work = 0;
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
    _builder.count_gpu_work(_gpu_work);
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
    if (type == "CudaRuntime") ++_gpu_work;
    if (!next.tid().starts_with('"') || type.ends_with("Runtime")) return;
    auto const begin = nanoseconds(next.time());
    auto const duration = nanoseconds(next.duration());
    auto const stated_begin = stated_time(next.arg(key("start_time")));
    auto const stated_end = stated_time(next.arg(key("end_time")));
    if (!_thread.read(next.tid()) || std::min({begin, duration, stated_begin, stated_end}) < 0 ||
        duration > latest_time_ns - begin) {
      ++_invalid_spans;
      return;
    }
    auto const role = role_of(type);
    _spans.append_unset() = {{.stated_begin = stated_begin, .stated_end = stated_end, .type = role},
                             {begin, begin + duration},
                             _thread.id(),
                             next.name()};
  }

  bool add_memory(chrome_trace::event const& next) {
    auto& [event, kind, increase, thread, place, spans_before] = _events.append_unset();
    event = {.time_ns = nanoseconds(next.time())};
    increase = json::scaled_number(next.arg(key("increase_bytes")), 0);
    place = next.arg(key("place"));
    bool is_valid = _thread.read(next.tid()) && event.time_ns >= 0 && increase != json::no_number &&
                    place.starts_with('"') &&
                    json::read_address(json::unquoted(next.arg(key("addr"))), event.address);
    for (std::size_t i = 0; i < counter_keys.size(); ++i) {
      is_valid = is_valid && json::read_address(next.arg(counter_keys[i]), event.counters[i]);
    }
    kind = json::index_in(memory_kinds, json::unquoted(next.category()));
    thread = _thread.id();
    spans_before = _spans.size();
    if (!is_valid) _events.resize(_events.size() - 1);
    return is_valid;
  }

  tree_builder& _builder;
  host_thread _thread;
  model::column<span_record> _spans;
  model::column<memory_record> _events;
  std::int64_t _invalid_events = 0;
  std::int64_t _invalid_spans = 0;
  std::int64_t _gpu_work = 0;
};

/// The last span that starts at 0 gives the origin. If none does, the earliest stands in.
void set_origin(recording& out) {
  auto& recorded = out.contents();
  auto const extents = out.extents();
  auto earliest = INT64_MAX;
  for (std::size_t index = 0; index < extents.size(); ++index) {
    auto const& span = recorded.spans[index];
    if (span.type == tree::role::launch || span.stated_begin > earliest) continue;
    earliest = span.stated_begin;
    recorded.origin_ns = extents[index].begin - earliest;
  }
}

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
  set_origin(out);
  return std::move(out).finish(nest);
}

}  // namespace memprof::readers::paddle
