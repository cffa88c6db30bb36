#include "job/gpus/backend_switch.hpp"

#include <fmt/format.h>
#include <tbb/parallel_for.h>

#include "engine/cpu/cpu_backend.hpp"

namespace memprof::jobs {
namespace {

std::string_view first_difference(engine::answer const& a, engine::answer const& b) {
  if (a.order.named == b.order.named && a.order != b.order) return "the order of events";
  if (a.counts != b.counts || a.partners != b.partners) return "pairing";
  if (a.end_level != b.end_level || a.levels != b.levels) return "live bytes";
  if (a.peak != b.peak || a.window != b.window) return "the peak";
  if (a.live_sets != b.live_sets) return "a live set";
  return a.boxes != b.boxes ? "the box filter" : "totals by site";
}

}  // namespace

backend_switch::backend_switch(job const& settings, model::column_store& store, notifier& user)
    : _settings{settings},
      _store{store},
      _user{user},
      _gpus{settings, needs_cuda() ? gpu_farm::devices::all_chosen : gpu_farm::devices::idle_only,
            store, user} {}

bool backend_switch::is_worth_a_gpu(engine::series_view const& series) const {
  return _settings.backend == backend_choice::automatic &&
         series.events.rows() >= std::max<std::size_t>(_settings.gpu_min_events, 1);
}

std::vector<engine::answer> backend_switch::on_cpu(std::span<engine::series_view const> series,
                                                   engine::rules const& how,
                                                   engine::query const& wanted,
                                                   std::stop_token const& stop) const {
  return engine::replay(
      engine::cpu_backend(), series, how, wanted,
      {.limits = {.chunk = _settings.chunk_events}, .host = {.store = &_store, .stop = stop}});
}

std::vector<engine::answer> backend_switch::on_cuda(std::span<engine::series_view const> series,
                                                    engine::rules const& how,
                                                    engine::query const& wanted) {
  auto answers = _gpus.replay(series, how, wanted);
  if (!_settings.verify) return answers;
  auto const expected = on_cpu(series, how, wanted);
  for (std::size_t i = 0; i < series.size(); ++i) {
    if (answers[i] == expected[i]) continue;
    throw verify_error{fmt::format("the back ends disagree on {}, in a pool of {} events",
                                   first_difference(answers[i], expected[i]),
                                   series[i].events.rows())};
  }
  return answers;
}

std::vector<engine::answer> backend_switch::replay(std::span<engine::series_view const> series,
                                                   engine::rules const& how,
                                                   engine::query const& wanted) {
  if (needs_cuda()) return on_cuda(series, how, wanted);
  // A filter leaves an unknown number of events.
  if (how.filter ||
      std::ranges::none_of(series, std::bind_front(&backend_switch::is_worth_a_gpu, this))) {
    return on_cpu(series, how, wanted);
  }
  std::vector<engine::answer> answers(series.size());
  tbb::parallel_for(std::size_t{0}, series.size(), [&](std::size_t i) {
    auto const alone_on_cpu = [&](std::stop_token const& stop) {
      return std::move(on_cpu(series.subspan(i, 1), how, wanted, stop).front());
    };
    auto first = is_worth_a_gpu(series[i]) ? _gpus.race(series[i], how, wanted, alone_on_cpu)
                                           : gpu_farm::winner{alone_on_cpu({})};
    answers[i] = std::move(first.answer);
    if (first.is_gpu) _used_cuda = true;
  });
  return answers;
}

std::string backend_switch::finish() {
  if (!needs_cuda()) return _used_cuda ? "cuda" : "cpu";
  _gpus.wait_until_started();
  if (_settings.verify) _user.note("verified: CUDA and the CPU agree");
  return _settings.backend == backend_choice::cpu ? "cpu" : "cuda";
}

}  // namespace memprof::jobs
