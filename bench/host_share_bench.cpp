// What the host spends on the CUDA path, with a device that takes no time: the interpreter works
// out the device's answers once, and then only plays them back. It says nothing about a GPU.

#include <benchmark/benchmark.h>
#include <tbb/info.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <filesystem>

#include "bench/events.hpp"
#include "engine/cpu/cpu_backend.hpp"
#include "io/output_file.hpp"
#include "kernels/cuda_backend.hpp"
#include "memprof/memprof.hpp"
#include "pack/pack.hpp"
#include "ptx_sim/control.hpp"
#include "replay/series.hpp"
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

/// Times `run(is_cuda)` on both back ends in turn, and reports the medians in ns for each event.
void compare(benchmark::State& state, double events, auto run) {
  ptx_sim::configure({.shadow_checks = false});
  auto const expected = run(false);
  auto const timed = [&](bool is_cuda) {
    auto const start = std::chrono::steady_clock::now();
    auto const answer = run(is_cuda);
    std::chrono::duration<double, std::nano> const spent = std::chrono::steady_clock::now() - start;
    if (answer != expected) state.SkipWithError("the answers differ");
    return spent.count() / events;
  };
  ptx_sim::set_playback(ptx_sim::playback::record);
  timed(true);
  std::vector<double> on_cpu;
  std::vector<double> on_cuda;
  for ([[maybe_unused]] auto iteration : state) {
    ptx_sim::set_playback(ptx_sim::playback::play);
    ptx_sim::reset_counters();
    on_cpu.push_back(timed(false));
    on_cuda.push_back(timed(true));
  }
  auto const counted = ptx_sim::read_counters();
  ptx_sim::set_playback(ptx_sim::playback::off);
  if (on_cpu.empty()) return;

  auto const median = [](std::vector<double>& values) {
    std::ranges::sort(values);
    return values[values.size() / 2];
  };
  state.counters["cpu_ns"] = median(on_cpu);
  state.counters["cuda_host_ns"] = median(on_cuda);
  state.counters["cpu_over_host"] = median(on_cpu) / median(on_cuda);
  state.counters["pcie_bytes"] =
      static_cast<double>(counted.host_to_device_bytes + counted.device_to_host_bytes) / events;
  state.counters["threads"] = tbb::info::default_concurrency();
}

/// The engine alone, on the mapped columns of a pack, with the query of `analyze`.
void host_share_of_the_engine(benchmark::State& state) {
  generated_pack const file;
  io::input_file opened{file.path};
  auto const trace = pack::read(opened, model::memory_store(), {});
  auto const series = replay::view_of(trace.pools.front().allocated);
  engine::query const wanted{.live_sets = {engine::moment::peak()},
                             .boxes = {engine::box_plan::unit::time, 256}};
  auto const gpu = cuda::make_backend();
  compare(state, static_cast<double>(series.time.size()), [&](bool is_cuda) {
    return engine::replay(is_cuda ? *gpu : engine::cpu_backend(), {&series, 1}, {}, wanted);
  });
}

/// The whole query, which also maps the pack and checks every byte of it.
void host_share_of_analyze(benchmark::State& state) {
  generated_pack const file;
  compare(state, static_cast<double>(file.run.memory_events()), [&](bool is_cuda) {
    auto const answer = analyze(
        {.paths = {file.path}, .backend = is_cuda ? backend_choice::cuda : backend_choice::cpu});
    return answer.traces.at(0).pools.at(0).timeline;
  });
}

BENCHMARK(host_share_of_the_engine)->Iterations(11)->Unit(benchmark::kSecond);
BENCHMARK(host_share_of_analyze)->Iterations(11)->Unit(benchmark::kSecond);

}  // namespace
}  // namespace memprof
