#include "engine/replay.hpp"

#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include <algorithm>

#include "engine/chunk_runner.hpp"
#include "engine/ordering.hpp"

namespace memprof::engine {
namespace {

/// Packs whole series into chunks of at most `limit` events. A longer one gets chunks of its own.
template <typename LengthOf, typename Visit>
void for_each_chunk(std::size_t series_count, std::size_t limit, LengthOf length_of, Visit visit) {
  std::vector<piece> pieces;
  std::size_t filled = 0;
  auto const flush = [&] {
    if (!pieces.empty()) visit(std::span<piece const>{pieces});
    pieces.clear();
    filled = 0;
  };
  for (std::size_t series = 0; series < series_count; ++series) {
    std::size_t const length = length_of(series);
    if (filled + length > limit) flush();
    for (std::size_t begin = 0; begin < length; begin += limit) {
      auto const taken = std::min(limit, length - begin);
      pieces.push_back({series, static_cast<position>(begin), static_cast<std::uint32_t>(taken),
                        static_cast<std::uint32_t>(filled)});
      filled += taken;
      if (length > limit) flush();
    }
  }
  flush();
}

void sort_runs(stages& device, std::span<series_sorter> sorters, std::size_t limit,
               model::column_store& store) {
  model::column<std::uint32_t> order{store};
  auto const length_of = [&](std::size_t series) { return sorters[series].unsorted_keys().size(); };
  for_each_chunk(sorters.size(), limit, length_of, [&](std::span<piece const> pieces) {
    std::vector<std::span<std::int64_t const>> runs;
    for (auto const& run : pieces) {
      auto const keys = sorters[run.series].unsorted_keys();
      runs.push_back(keys.subspan(static_cast<std::size_t>(run.begin), run.length));
    }
    order.resize(std::size_t{pieces.back().offset} + pieces.back().length);
    device.order(runs, order);
    for (auto const& run : pieces) {
      sorters[run.series].add_run(std::span{order}.subspan(run.offset, run.length));
    }
  });
}

}  // namespace

std::vector<answer> replay(backend const& device, std::span<series_view const> series,
                           rules const& how, query const& wanted, replay_settings const& settings) {
  auto const limit =
      std::min(settings.chunk_events > 0 ? settings.chunk_events : device.default_chunk_events(),
               max_chunk_events);
  std::vector<answer> answers(series.size());

  auto const replay_together = [&](std::size_t first, std::size_t count) {
    auto const worker = device.make_stages(*settings.store);
    worker->measure_into(settings.times);
    if (settings.times) settings.times->restart();

    std::vector<series_sorter> sorters;
    sorters.reserve(count);
    for (auto i = first; i < first + count; ++i) {
      sorters.emplace_back(series[i], i, how, *settings.store);
    }
    sort_runs(*worker, sorters, limit, *settings.store);

    std::vector<answer_builder> builders;
    builders.reserve(count);
    for (std::size_t i = 0; i < count; ++i) {
      builders.emplace_back(series[first + i], std::move(sorters[i]).finish(), how, wanted,
                            *settings.store);
    }
    sorters.clear();

    chunk_runner runner{*worker, builders, how, wanted, *settings.store};
    for_each_chunk(
        count, limit,
        [&](std::size_t i) { return static_cast<std::size_t>(builders[i].order().events); },
        [&](std::span<piece const> pieces) { runner.run(pieces); });
    for (std::size_t i = 0; i < count; ++i) answers[first + i] = std::move(builders[i]).finish();
    worker->lap(stage::totals);
  };

  if (settings.times) {
    tbb::task_arena{1}.execute([&] { replay_together(0, series.size()); });
  } else if (device.batches_series() || series.size() == 1) {
    replay_together(0, series.size());
  } else {
    tbb::parallel_for(std::size_t{0}, series.size(), [&](std::size_t i) { replay_together(i, 1); });
  }
  return answers;
}

}  // namespace memprof::engine
