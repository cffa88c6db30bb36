// What a GPU costs before any kernel runs: its start-up, its context's memory, and the upload.

#include <benchmark/benchmark.h>

#include <algorithm>

#include "bench/events.hpp"
#include "job/gpus/idle_gpu.hpp"
#include "kernels/cards.hpp"
#include "kernels/cuda_backend.hpp"
#include "kernels/transfer.hpp"

namespace memprof {
namespace {

double used_mebibytes() {
  double bytes = 0;
  for (auto const& card : cuda::find_cards().cards) {
    if (card.use) bytes += static_cast<double>(card.use->used_bytes);
  }
  return bytes / (1 << 20);
}

/// As `--backend auto` starts one. Run it alone: a process opens its context only once.
void cuda_start_up(benchmark::State& state) try {
  auto const before = used_mebibytes();
  for ([[maybe_unused]] auto iteration : state) {
    if (!jobs::start_idle_gpu({}, {}, {})) throw backend_error{"no GPU"};
  }
  state.counters["context_MiB"] = used_mebibytes() - before;
} catch (backend_error const& failure) {
  state.SkipWithError(failure.what());
}

/// From ordinary memory, staged by all cores.
void cuda_upload(benchmark::State& state) try {
  cuda::check(cudaSetDevice(0), "selecting the device");
  model::column<std::int64_t> source;
  source.assign(4 * bench_events(), 1);
  std::array const parts{
      cuda::transfer_channel::part{source.data(), std::span{source}.size_bytes()}};
  auto const pool = cuda::make_pool(0);
  cuda::transfer_channel channel{pool.get()};
  cuda::device_buffer<std::int64_t> const target{source.size(), channel.stream()};
  cuda::synchronize(channel.stream());
  for ([[maybe_unused]] auto iteration : state) {
    channel.send(target.data(), parts, {});
    cuda::synchronize(channel.stream());
  }
  state.SetBytesProcessed(state.iterations() * static_cast<std::int64_t>(parts.front().bytes));
} catch (backend_error const& failure) {
  state.SkipWithError(failure.what());
}

BENCHMARK(cuda_start_up)->Iterations(1)->UseRealTime()->Unit(benchmark::kMillisecond);
BENCHMARK(cuda_upload)->Iterations(5)->UseRealTime()->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace memprof
