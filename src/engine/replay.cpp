#include "engine/replay.hpp"

#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include <algorithm>

#include "engine/chunk_runner.hpp"
#include "engine/chunking.hpp"
#include "engine/host_order.hpp"
#include "model/stage_clock.hpp"

namespace memprof::engine {
namespace {

/// Gives each answer its whole order if that is wanted, else the rows of the positions it names.
void attach_rows(ordered_series& ordered, query const& wanted, std::span<answer* const> answers) {
  if (wanted.needs_order()) {
    for (std::size_t i = 0; auto& rows : ordered.take_rows()) {
      answers[i++]->order.rows = std::move(rows);
    }
    return;
  }
  std::vector<series_position> needed;
  for (std::size_t i = 0; i < answers.size(); ++i) {
    if (ordered.is_in_file_order(i)) continue;
    answers[i]->order.named = named_positions(*answers[i]);
    for (auto const at : answers[i]->order.named) needed.push_back({i, at});
  }
  auto const rows = ordered.rows_at(needed);
  for (std::span rest{rows}; auto* each : answers) {
    each->order.rows.append(rest.first(each->order.named.size()));
    rest = rest.subspan(each->order.named.size());
  }
}

/// Replays some series on one set of stages.
class driver {
 public:
  driver(backend const& device, rules const& how, query const& wanted,
         replay_settings const& settings)
      : _rules{how},
        _wanted{wanted},
        _host{settings.host},
        _limits{device.limits(settings.limits)},
        _stages{device.make_stages(_host)} {
    _stages->measure_into(settings.times);
    if (settings.times) settings.times->restart();
  }

  /// Sets `answers[i]` for each i from `first` up to `end`.
  void run(std::span<series_view const> series, std::size_t first, std::size_t end,
           std::span<answer> answers) {
    batch on_host;
    batch on_device;
    for (auto i = first; i < end; ++i) {
      series_sorter sorter{series[i], i, _rules, _host};
      auto const unsorted = sorter.unsorted_keys().size();
      bool const is_held = sorter.sorts_by_clock() && 0 < unsorted && unsorted <= _limits.held;
      if (is_held && on_device.events + unsorted > std::min(_limits.chunk, _limits.held)) {
        replay_held(std::exchange(on_device, {}));
      }
      (is_held ? on_device : on_host).add(std::move(sorter), answers[i]);
    }
    replay_held(on_device);
    if (!on_host.sorters.empty()) {
      replay(*order_on_host(*_stages, on_host.sorters, _rules, _limits.chunk, _host), on_host);
    }
  }

 private:
  struct batch {
    void add(series_sorter sorter, answer& result) {
      events += sorter.series().events.rows();
      series.push_back(&sorter.series());
      sorters.push_back(std::move(sorter));
      answers.push_back(&result);
    }

    std::size_t events = 0;
    std::vector<series_view const*> series;
    std::vector<series_sorter> sorters;
    std::vector<answer*> answers;
  };

  void replay_held(batch const& members) {
    if (members.sorters.empty()) return;
    std::vector<unsorted_series> columns;
    columns.reserve(members.sorters.size());
    for (auto const& sorter : members.sorters) {
      columns.push_back({sorter.series().events, sorter.unsorted_keys()});
    }
    replay(*_stages->hold(columns, _rules), members);
  }

  void replay(ordered_series& ordered, batch const& members) {
    std::vector<answer_builder> builders;
    builders.reserve(members.series.size());
    for (auto& plan : plan_series(ordered, members.series, _rules.order, _wanted)) {
      builders.emplace_back(*members.series[builders.size()], std::move(plan), _rules, _wanted,
                            *_host.store);
    }
    chunk_runner runner{*_stages, ordered, builders, _rules, _wanted, _host};
    for_each_chunk(
        builders.size(), _limits.chunk, [&](std::size_t i) { return ordered.events(i); },
        [&](std::span<piece> pieces) { runner.run(pieces); });
    for (std::size_t i = 0; auto* result : members.answers) {
      *result = std::move(builders[i++]).finish();
    }
    attach_rows(ordered, _wanted, members.answers);
    _stages->lap(stage::totals);
  }

  rules const& _rules;
  query const& _wanted;
  host_resources const& _host;
  event_limits _limits;
  std::unique_ptr<stages> _stages;
};

}  // namespace

std::vector<answer> replay(backend const& device, std::span<series_view const> series,
                           rules const& how, query const& wanted, replay_settings const& settings) {
  model::timed_stage const timed{"engine", model::runs_on::one_thread};
  std::vector<answer> answers(series.size());
  auto const replay_together = [&](std::size_t first, std::size_t end) {
    driver{device, how, wanted, settings}.run(series, first, end, answers);
  };
  if (settings.times && !device.batches_series()) {
    tbb::task_arena{1}.execute([&] { replay_together(0, series.size()); });
  } else if (device.batches_series() || series.size() == 1) {
    replay_together(0, series.size());
  } else {
    // Not `on_free_threads`: a thread that has finished a short series must help with a long one.
    tbb::parallel_for(std::size_t{0}, series.size(),
                      [&](std::size_t i) { replay_together(i, i + 1); });
  }
  return answers;
}

}  // namespace memprof::engine
