#include "readers/kineto/reader.hpp"

#include <algorithm>
#include <array>
#include <vector>

#include "readers/chrome_trace/events.hpp"
#include "readers/json/repair.hpp"
#include "readers/json/tokens.hpp"
#include "readers/kineto/trace_builder.hpp"

namespace memprof::readers::kineto {
namespace {

constexpr auto arg_keys =
    std::to_array<std::string_view>({"Bytes", "Addr", "Device Type", "Device Id", "Total Allocated",
                                     "Total Reserved", "Call stack"});
consteval std::size_t key(std::string_view name) { return json::place_of(name, arg_keys); }

std::optional<std::int64_t> bounded(std::optional<std::int64_t> number) {
  return number && *number > -model::magnitude_limit && *number < model::magnitude_limit
             ? number
             : std::nullopt;
}

std::optional<std::int64_t> nanoseconds(std::string_view microseconds) {
  return bounded(json::fixed_point(microseconds, 3));
}

std::optional<span_kind> kind_of_span(std::string_view category) {
  if (category == R"("cpu_op")" || category == R"("Operator")" || category.empty()) {
    return span_kind::op;
  }
  if (category == R"("python_function")") return span_kind::python;
  if (category == R"("user_annotation")") return span_kind::annotation;
  return std::nullopt;
}

class event_batch final : public chrome_trace::batch {
 public:
  explicit event_batch(trace_builder& builder) : _builder{builder} {}

  void clear() override {
    _spans.clear();
    _memory.clear();
    _problems = {};
  }

  void add(chrome_trace::event const& next) override {
    thread_key const thread{json::unquoted(next.pid()), json::unquoted(next.tid())};
    bool const failed = next.name() == R"("[OutOfMemory]")";
    auto const kind = next.phase() == R"("X")" ? kind_of_span(next.category()) : std::nullopt;
    // An annotation may be called `[memory]` too.
    if ((failed || next.name() == R"("[memory]")") && (!kind || !next.arg(key("Bytes")).empty())) {
      if (next.category() != R"("gpu_user_annotation")" && !add_memory(next, thread, failed)) {
        _problems.add(model::problem::invalid_event);
      }
    } else if (kind) {
      auto const begin = nanoseconds(next.time());
      auto const duration = nanoseconds(next.duration());
      if (!begin || !duration) {
        _problems.add(model::problem::invalid_span);
        return;
      }
      _spans.push_back(
          {thread, *begin, *begin + *duration, *kind, next.name(), next.arg(key("Call stack"))});
    }
  }

  void commit() override {
    for (auto const& span : _spans) _builder.add(span);
    for (auto const& event : _memory) _builder.add(event);
    _builder.count(_problems);
  }

 private:
  bool add_memory(chrome_trace::event const& next, thread_key thread, bool failed) {
    auto const number = [&](std::size_t index) { return bounded(json::integer(next.arg(index))); };
    auto const time = nanoseconds(next.time());
    auto const bytes = number(key("Bytes"));
    auto const type = number(key("Device Type"));
    auto const address = next.arg(key("Addr"));
    memory_record const event{thread,
                              time.value_or(0),
                              failed,
                              {type.value_or(0), number(key("Device Id")).value_or(-1)},
                              bytes.value_or(0),
                              json::address(address),
                              number(key("Total Allocated")),
                              number(key("Total Reserved")).value_or(0)};
    if (!time || !bytes || !type || (!address.empty() && !event.address)) return false;
    if (*bytes != 0) _memory.push_back(event);  // Without a sign, it is neither kind of event.
    return true;
  }

  trace_builder& _builder;
  std::vector<span_record> _spans;
  std::vector<memory_record> _memory;
  model::problem_counts _problems;
};

}  // namespace

bool recognises(std::string_view head) {
  // Other profilers write Chrome traces too, often beside the file that matters.
  constexpr auto marks = std::to_array<std::string_view>(
      {R"("schemaVersion")", R"("deviceProperties")", R"("cpu_op")", R"("[memory]")",
       R"("External id")", R"("python_function")", R"("CPU functions")", R"("distributedInfo")"});
  return chrome_trace::is_chrome_trace(head) && std::ranges::any_of(marks, [head](auto mark) {
           return head.find(mark) != std::string_view::npos;
         });
}

std::optional<std::int64_t> rank_in(std::string_view head) {
  auto const key = head.find(R"("distributedInfo")");
  if (key >= head.find(R"("traceEvents")")) return std::nullopt;
  auto member = head.substr(key);
  std::string object = "{";
  if (!json::succeeded(json::repair_member(member, object))) return std::nullopt;
  object += '}';
  auto const distributed = json::find(json::members(object), "distributedInfo");
  return json::integer(json::find(json::members(distributed), "rank"));
}

model::trace read(io::input_file& file, model::column_store& store) {
  model::trace trace;
  trace_builder builder{trace, store};
  auto const metadata = chrome_trace::read_events(
      file, arg_keys, [&] { return std::make_unique<event_batch>(builder); }, trace);
  std::move(builder).finish(metadata);
  return trace;
}

}  // namespace memprof::readers::kineto
