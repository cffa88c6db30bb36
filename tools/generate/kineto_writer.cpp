#include "tools/generate/kineto_writer.hpp"

#include "tools/generate/output_buffer.hpp"

namespace memprof::generate {
namespace {

using kind = run_event::kind;

/// Kineto's base is a multiple of a quarter of a year.
constexpr std::int64_t quarter_ns = 7'889'238'000'000'000;
constexpr std::int64_t base_ns = training_run::start_ns / quarter_ns * quarter_ns;

class kineto_writer {
 public:
  kineto_writer(std::ostream& out, training_run const& run)
      : _out{out}, _run{run}, _pid{4000 + 16 * run.gpu(0)} {}

  /// As in real files, events are grouped by thread and kind, not ordered by time.
  void write() {
    put_header();
    for (int device = 0; device < _run.shape().devices; ++device) {
      _run.play(device, [&](run_event const& event) { put_spans(device, event); });
      for (int thread = 1; thread <= training_run::threads_per_device; ++thread) {
        _run.play(device, [&](run_event const& event) {
          bool const is_memory = event.what == kind::alloc || event.what == kind::free;
          if (is_memory && event.thread == thread) put_memory(device, event);
        });
      }
    }
    _out.append(R"(
  {
    "name": "Iteration Start: PyTorch Profiler", "ph": "i", "s": "g",
    "pid": "Traces", "tid": "Trace PyTorch Profiler", "ts": )");
    put_microseconds(training_run::start_ns - base_ns);
    _out.append("\n  }\n  ],\n  \"traceName\": \"trace.json\"\n}\n");
    _out.flush();
  }

 private:
  void put_header() {
    _out.append("{\n  \"schemaVersion\": 1,\n  \"deviceProperties\": [");
    auto const gpus = std::max(training_run::gpus_per_host, _run.shape().devices);
    for (int gpu = 0; gpu < gpus; ++gpu) {
      _out.print(FMT_COMPILE(R"({}
    {{
      "id": {}, "name": "Generated GPU", "totalGlobalMem": {},
      "computeMajor": 9, "computeMinor": 0, "warpSize": 32, "numSms": 132
    }})"),
                 gpu == 0 ? "" : ",", gpu, _run.capacity());
    }
    _out.append("\n  ],");
    if (auto const rank = _run.shape().rank) {
      _out.print(FMT_COMPILE(R"(
  "distributedInfo": {{"backend": "nccl", "rank": {}, "world_size": {}}},)"),
                 *rank, _run.shape().world_size);
    }
    _out.print(FMT_COMPILE(R"(
  "profile_memory": 1,
  "record_shapes": 1,
  "host_name": "{}",
  "displayTimeUnit": "ms",
  "baseTimeNanoseconds": {},
  "traceEvents": [)"),
               _run.host(), base_ns);
  }

  void put_microseconds(std::int64_t nanoseconds) {
    auto const decimals = fmt::format_int{1000 + nanoseconds % 1000};
    _out.print(FMT_COMPILE("{}.{}"), nanoseconds / 1000, std::string_view{decimals.data() + 1, 3});
  }

  void put_place(int device, run_event const& event) {
    auto const tid =
        _pid + (event.thread == 0 ? 0 : training_run::threads_per_device * device + event.thread);
    _out.print(FMT_COMPILE("\"pid\": {}, \"tid\": {},\n    \"ts\": "), _pid, tid);
    put_microseconds(training_run::start_ns - base_ns + event.time_ps / 1000);
  }

  void put_span(int device, run_event const& event, std::string_view category,
                std::string_view prefix, std::string_view name) {
    _out.print(FMT_COMPILE(R"(
  {{
    "ph": "X", "cat": "{}", "name": "{}{}", )"),
               category, prefix, name);
    put_place(device, event);
    _out.append(", \"dur\": ");
    put_microseconds(event.duration_ps / 1000);
    _out.print(FMT_COMPILE(R"(,
    "args": {{
      "External id": {},"Record function id": 0, )"),
               _index + 1);
    if (category == "cpu_op") {
      _out.print(FMT_COMPILE(R"("Input type": ["c10::BFloat16"], "Input Dims": [{}], )"),
                 _run.ops()[event.op].shape);
    }
    close_event();
  }

  void put_spans(int device, run_event event) {
    if (event.what == kind::step && device == 0) {
      put_span(device, event, "user_annotation", "ProfilerStep#", std::to_string(event.step));
    }
    if (event.what != kind::op) return;
    auto const& op = _run.ops()[event.op];
    put_span(device, event, "user_annotation", "", op.module);
    event.time_ps += 200'000;
    event.duration_ps -= 400'000;
    put_span(device, event, "cpu_op", op.is_backward ? "" : "aten::", op.function);
  }

  void put_memory(int device, run_event const& event) {
    _out.append(R"(
  {
    "ph": "i", "cat": "cpu_instant_event", "s": "t", "name": "[memory]",
    )");
    put_place(device, event);
    _out.print(FMT_COMPILE(R"(,
    "args": {{
      "Total Reserved": {}, "Total Allocated": {}, "Bytes": {}, )"),
               event.bytes_reserved, event.bytes_in_use,
               event.what == kind::alloc ? event.bytes : -event.bytes);
    _out.print(FMT_COMPILE(R"("Addr": {}, "Device Id": {}, "Device Type": 1, )"), event.address,
               _run.gpu(device));
    close_event();
  }

  void close_event() {
    _out.print(FMT_COMPILE("\"Ev Idx\": {}\n    }}\n  }},"), _index++);
    _out.flush_if_full();
  }

  output_buffer _out;
  training_run const& _run;
  int _pid;
  std::int64_t _index = 0;
};

}  // namespace

void write_kineto(std::ostream& out, training_run const& run) { kineto_writer{out, run}.write(); }

}  // namespace memprof::generate
