#include "readers/kineto/reader.hpp"

#include <algorithm>
#include <array>

#include "readers/chrome_trace/events.hpp"
#include "readers/json/repair.hpp"
#include "readers/json/tokens.hpp"
#include "readers/kineto/trace_builder.hpp"

namespace memprof::readers::kineto {
namespace {

constexpr auto arg_keys = std::to_array<std::string_view>(
    {"Bytes", "Addr", "Device Type", "Device Id", "Total Allocated", "Total Reserved", "Call stack",
     "Input Dims", "Sequence number"});
consteval std::size_t key(std::string_view name) { return json::place_of(name, arg_keys); }

using json::no_number;

/// `absent` if the value is no number, or too large.
std::int64_t bounded(std::string_view value, int decimals, std::int64_t absent = no_number) {
  auto const number = json::scaled_number(value, decimals);
  return number > -model::magnitude_limit && number < model::magnitude_limit ? number : absent;
}

std::int64_t nanoseconds(std::string_view microseconds) { return bounded(microseconds, 3); }

std::optional<span_kind> kind_of_span(std::string_view category) {
  if (category == R"("cpu_op")" || category == R"("Operator")" || category.empty()) {
    return span_kind::op;
  }
  if (category == R"("python_function")") return span_kind::python;
  if (category == R"("user_annotation")") return span_kind::annotation;
  return std::nullopt;
}

bool is_gpu_work(std::string_view category) {
  return category == R"("kernel")" || category == R"("Kernel")" || category == R"("gpu_memcpy")" ||
         category == R"("gpu_memset")";
}

class event_batch final : public chrome_trace::batch {
 public:
  explicit event_batch(trace_builder& builder) : _builder{builder} {}

  void clear() override {
    _found.threads.clear();
    _found.spans.resize(0);
    _found.texts.resize(0);
    _found.memory.resize(0);
    _found.problems = {};
    _found.gpu_work = 0;
  }

  void add(chrome_trace::event const& next) override {
    bool const failed = next.name() == R"("[OutOfMemory]")";
    auto const kind = next.phase() == R"("X")" ? kind_of_span(next.category()) : std::nullopt;
    // An annotation may be called `[memory]` too.
    if ((failed || next.name() == R"("[memory]")") && (!kind || !next.arg(key("Bytes")).empty())) {
      if (next.category() != R"("gpu_user_annotation")" && !add_memory(next, failed)) {
        _found.problems.add(model::problem::invalid_event);
      }
    } else if (kind) {
      if (!add_span(next, *kind)) _found.problems.add(model::problem::invalid_span);
    } else if (is_gpu_work(next.category())) {
      ++_found.gpu_work;
    }
  }

  void prepare() override { _builder.prepare(_found); }
  void commit() override { _builder.add(_found); }

 private:
  std::uint32_t thread_of(chrome_trace::event const& next) {
    // Events come grouped by thread.
    thread_key const key{json::unquoted(next.pid()), json::unquoted(next.tid())};
    if (_found.threads.empty() || _found.threads.back() != key) _found.threads.push_back(key);
    return static_cast<std::uint32_t>(_found.threads.size() - 1);
  }

  bool add_span(chrome_trace::event const& next, span_kind kind) {
    auto const begin = nanoseconds(next.time());
    auto const duration = nanoseconds(next.duration());
    if (begin == no_number || duration == no_number) return false;
    auto const sequence = next.arg(key("Sequence number"));
    auto const sizes = next.arg(key("Input Dims"));
    bool const takes_a_tensor =
        std::ranges::any_of(sizes, [](char c) { return c >= '0' && c <= '9'; });
    _found.spans.append_unset() = {
        .begin = begin,
        .end = begin + duration,
        .sequence = sequence.empty() ? no_number : json::scaled_number(sequence, 0),
        .thread = thread_of(next),
        .kind = kind,
        .has_sequence = !sequence.empty()};
    _found.texts.append_unset() = {next.name(), next.arg(key("Call stack")),
                                   takes_a_tensor ? sizes : ""};
    return true;
  }

  bool add_memory(chrome_trace::event const& next, bool failed) {
    auto const time = nanoseconds(next.time());
    auto const bytes = bounded(next.arg(key("Bytes")), 0);
    auto const type = bounded(next.arg(key("Device Type")), 0);
    auto const written_address = next.arg(key("Addr"));
    std::uint64_t address = 0;
    if (time == no_number || bytes == no_number || type == no_number ||
        (!written_address.empty() && !json::read_address(written_address, address))) {
      return false;
    }
    if (bytes == 0) return true;  // Without a sign, it is neither kind of event.
    auto const allocated = bounded(next.arg(key("Total Allocated")), 0);
    auto const reserved = bounded(next.arg(key("Total Reserved")), 0, 0);
    auto const index = bounded(next.arg(key("Device Id")), 0, -1);
    _found.memory.append_unset() = {.time = time,
                                    .device = {type, index},
                                    .bytes = bytes,
                                    .address = address,
                                    .total_allocated = allocated == no_number ? 0 : allocated,
                                    .total_reserved = reserved,
                                    .thread = thread_of(next),
                                    .failed = failed,
                                    .has_address = !written_address.empty(),
                                    .has_total_allocated = allocated != no_number};
    return true;
  }

  trace_builder& _builder;
  records _found;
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
