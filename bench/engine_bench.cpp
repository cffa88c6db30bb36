// Every stage on the CPU beside CUDA. MEMPROF_BENCH_EVENTS sets the size of the input.

#include <benchmark/benchmark.h>

#include <algorithm>
#include <string>

#include "bench/events.hpp"
#include "engine/cpu/cpu_backend.hpp"
#include "engine/workload.hpp"
#include "kernels/cuda_backend.hpp"
#include "memprof/errors.hpp"

namespace memprof {
namespace {

/// Reports each stage as a counter, in nanoseconds for each event.
void replay_on(benchmark::State& state, engine::backend const& device) {
  auto const pools = static_cast<std::size_t>(state.range(0));
  engine::workload const generated{{.events = std::max<std::size_t>(bench_events() / pools, 1),
                                    .live_addresses = static_cast<std::size_t>(state.range(1))}};
  std::vector const series(pools, generated.view());
  engine::rules const how{.pairs = static_cast<engine::pairing>(state.range(2))};
  engine::stage_times times;
  for ([[maybe_unused]] auto iteration : state) {
    benchmark::DoNotOptimize(
        engine::replay(device, series, how, engine::every_stage(), {.times = &times}));
  }
  auto const events =
      state.iterations() * static_cast<std::int64_t>(pools * series.front().time.size());
  state.SetItemsProcessed(events);
  for (std::size_t stage = 0; stage < engine::stage_names.size(); ++stage) {
    state.counters[std::string{engine::stage_names[stage]}] =
        1e9 * times.seconds(static_cast<engine::stage>(stage)) / static_cast<double>(events);
  }
}

void stages_on_cpu(benchmark::State& state) { replay_on(state, engine::cpu_backend()); }

/// What bounds pairing on a CPU: one prefetched visit to a random line of the table that a million
/// live addresses need, and no other work.
void scattered_updates(benchmark::State& state) {
  constexpr unsigned line_bits = 20;
  model::column<std::uint64_t> table;
  table.assign(std::size_t{8} << line_bits, 0);
  auto const line = [&](std::uint64_t i) {
    auto const mixed = i * 0x9E3779B97F4A7C15;
    return &table[8 * ((mixed ^ mixed >> 32) * 0x9E3779B97F4A7C15 >> (64 - line_bits))];
  };
  std::uint64_t i = 0;
  for ([[maybe_unused]] auto iteration : state) {
    __builtin_prefetch(line(i + 64), 1);
    benchmark::DoNotOptimize(++*line(i++));
  }
}

void stages_on_cuda(benchmark::State& state) try {
  replay_on(state, *cuda::make_backend());
} catch (backend_error const& failure) {
  state.SkipWithError(failure.what());
}

void shapes(benchmark::internal::Benchmark* suite) {
  auto const rule = [](engine::pairing pairs) { return static_cast<std::int64_t>(pairs); };
  suite->ArgNames({"pools", "live", "pairing"})
      ->Args({1, 1'000'000, rule(engine::pairing::replace)})
      ->Args({1, 4096, rule(engine::pairing::replace)})
      ->Args({512, 4096, rule(engine::pairing::replace)})
      ->Args({1, 1'000'000, rule(engine::pairing::first_wins)})
      ->Args({1, 1'000'000, rule(engine::pairing::lifo)})
      ->Iterations(3)
      ->UseRealTime()
      ->Unit(benchmark::kMillisecond);
}

BENCHMARK(stages_on_cpu)->Apply(shapes);
BENCHMARK(scattered_updates);
BENCHMARK(stages_on_cuda)->Apply(shapes);

}  // namespace
}  // namespace memprof
