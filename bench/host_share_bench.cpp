// What the host spends on the CUDA path: a run on the interpreter, less the time inside it.
// That is the time that a device which took none would leave. It says nothing about a GPU.

#include <benchmark/benchmark.h>
#include <tbb/info.h>
#include <unistd.h>

#include <filesystem>

#include "analysis/subject.hpp"
#include "bench/events.hpp"
#include "engine/cpu/cpu_backend.hpp"
#include "io/output_file.hpp"
#include "kernels/cuda_backend.hpp"
#include "memprof/memprof.hpp"
#include "pack/pack.hpp"
#include "ptx_sim/control.hpp"
#include "tools/generate/pack_writer.hpp"

namespace memprof {
namespace {

class generated_pack {
 public:
  generated_pack() {
    io::write_output(path, [&](std::ostream& out) { generate::write_pack(out, run); });
  }
  generated_pack(generated_pack const&) = delete;
  generated_pack& operator=(generated_pack const&) = delete;
  ~generated_pack() { unlink(path.c_str()); }

  generate::training_run run{{.events = static_cast<std::int64_t>(bench_events())}};
  std::string path =
      std::filesystem::temp_directory_path() / ("memprof-bench-" + std::to_string(getpid()));
};

/// Calls `run(is_cuda)` for each back end, and reports nanoseconds for each event.
void compare(benchmark::State& state, double events, auto run) {
  ptx_sim::configure({.shadow_checks = false});
  auto const host_ns = [&](bool is_cuda) {
    ptx_sim::reset_counters();
    auto const start = std::chrono::steady_clock::now();
    run(is_cuda);
    auto const spent =
        std::chrono::steady_clock::now() - start - ptx_sim::read_counters().runtime_time;
    return std::chrono::duration<double, std::nano>{spent}.count() / events;
  };
  for ([[maybe_unused]] auto iteration : state) {
    auto const on_cpu = std::min({host_ns(false), host_ns(false), host_ns(false)});
    auto const on_cuda = host_ns(true);
    auto const counted = ptx_sim::read_counters();
    state.counters["cpu_ns"] = on_cpu;
    state.counters["cuda_host_ns"] = on_cuda;
    state.counters["cpu_over_host"] = on_cpu / on_cuda;
    state.counters["pcie_bytes"] =
        static_cast<double>(counted.host_to_device_bytes + counted.device_to_host_bytes) / events;
    state.counters["threads"] = tbb::info::default_concurrency();
  }
}

/// The engine alone, on the mapped columns of a pack, with the query of `analyze`.
void host_share_of_the_engine(benchmark::State& state) {
  generated_pack const file;
  io::input_file opened{file.path};
  auto const trace = pack::read(opened, model::memory_store(), {});
  auto const series = analysis::view_of(trace.pools.front().allocated);
  engine::query const wanted{.live_sets = {engine::moment::peak()},
                             .boxes = {engine::box_plan::unit::time, 256}};
  auto const gpu = cuda::make_backend();
  compare(state, static_cast<double>(series.time.size()), [&](bool is_cuda) {
    benchmark::DoNotOptimize(
        engine::replay(is_cuda ? *gpu : engine::cpu_backend(), {&series, 1}, {}, wanted));
  });
}

/// The whole query, which also maps the pack and checks every byte of it.
void host_share_of_analyze(benchmark::State& state) {
  generated_pack const file;
  compare(state, static_cast<double>(file.run.memory_events()), [&](bool is_cuda) {
    benchmark::DoNotOptimize(analyze(
        {.paths = {file.path}, .backend = is_cuda ? backend_choice::cuda : backend_choice::cpu}));
  });
}

BENCHMARK(host_share_of_the_engine)->Iterations(1)->Unit(benchmark::kSecond);
BENCHMARK(host_share_of_analyze)->Iterations(1)->Unit(benchmark::kSecond);

}  // namespace
}  // namespace memprof
