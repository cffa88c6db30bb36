#include <benchmark/benchmark.h>

#include <random>

#include "engine/cpu/cpu_backend.hpp"
#include "questions/whatif/comparison.hpp"
#include "questions/whatif/simulation.hpp"

namespace memprof {
namespace {

namespace model_of = questions::whatif;

constexpr std::int64_t events = 2'000'000;

/// Steps whose activations pile up and drain among short-lived scratch blocks, at a batch size that
/// varies. The addresses are the model's own, as those of a real recording are.
model::pool training_pool() {
  model::pool pool{"cuda:0", model::memory_store()};
  pool.kind.allocator = allocator_kind::pytorch_caching;
  model_of::caching_allocator allocator{{}, {.is_private = {false}}, model::memory_store()};
  auto const log = [&](model::event_table& table, model::event_kind kind, std::uint64_t address,
                       std::int64_t size) {
    auto const now = std::ssize(pool.allocated.time) + std::ssize(pool.reserved.time);
    table.append({.kind = kind, .time = now, .address = address, .size = size, .position = now});
  };
  auto const allocate = [&](std::int64_t size) {
    auto const before = allocator.reserved();
    auto const block = allocator.allocate({size});
    auto const address = allocator[block].address;
    if (auto const added = allocator.reserved() - before; added > 0) {
      log(pool.reserved, model::event_kind::reserve, address, added);
    }
    log(pool.allocated, model::event_kind::alloc, address, size);
    return block;
  };
  auto const free = [&](model_of::block_id block) {
    log(pool.allocated, model::event_kind::free, allocator[block].address, allocator[block].size);
    allocator.free(block);
  };
  std::mt19937_64 random{1};  // NOLINT(bugprone-random-generator-seed): repeatable
  std::vector<std::int64_t> widths(1000);
  for (auto& width : widths) width = std::int64_t{16} << random() % 18;
  std::vector<model_of::block_id> activations;
  while (std::ssize(pool.allocated.time) < events) {
    auto const batch = static_cast<std::int64_t>(48 + random() % 16);
    for (auto const width : widths) {
      auto const scratch = allocate(batch * width / 2);
      activations.push_back(allocate(batch * width));
      free(scratch);
    }
    for (; !activations.empty(); activations.pop_back()) free(activations.back());
  }
  return pool;
}

struct training_trace {
  training_trace() { selected.pools = {&trace.pools.emplace_back(training_pool())}; }

  static std::vector<engine::answer> on_cpu(std::span<engine::series_view const> series,
                                            engine::rules const& how, engine::query const& wanted) {
    return engine::replay(engine::cpu_backend(), series, how, wanted);
  }

  model::trace trace;
  replay::site_namer namer{trace.names, {}};
  replay::selected_trace selected{trace, {}, on_cpu, trace.problems, namer, model::memory_store()};
};

void replay_one_setting(benchmark::State& state) {
  training_trace const run;
  auto const recorded = model_of::log_calls(replay_pools(run.selected, {.partners = true}).front());
  model_of::conditions const given{.chosen = {.expandable = state.range(0) == 1}};
  for ([[maybe_unused]] auto iteration : state) {
    benchmark::DoNotOptimize(model_of::simulate(recorded, given, model::memory_store()));
  }
  state.SetItemsProcessed(state.iterations() * events);
}

/// All that `whatif` does once a trace is read: pairing, the recorded setting and four others.
void compare_usual_settings(benchmark::State& state) {
  training_trace const run;
  std::string remark;
  for ([[maybe_unused]] auto iteration : state) {
    benchmark::DoNotOptimize(model_of::compare_settings(run.selected, {}, remark));
  }
  state.SetItemsProcessed(state.iterations() * events);
}

BENCHMARK(replay_one_setting)
    ->Name("whatif/one_setting")
    ->ArgName("expandable")
    ->DenseRange(0, 1)
    ->Unit(benchmark::kMillisecond);
BENCHMARK(compare_usual_settings)
    ->Name("whatif/usual_settings")
    ->MeasureProcessCPUTime()
    ->UseRealTime()
    ->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace memprof
