#include "job/backend_switch.hpp"

#include <fmt/format.h>

#include "engine/cpu/cpu_backend.hpp"

#include "memprof/errors.hpp"

namespace memprof::jobs {
namespace {

std::string_view first_difference(engine::answer const& a, engine::answer const& b) {
  if (a.order != b.order) return "the order of events";
  if (a.counts != b.counts || a.partners != b.partners) return "pairing";
  if (a.end_level != b.end_level || a.levels != b.levels) return "live bytes";
  if (a.peak != b.peak || a.window != b.window) return "the peak";
  if (a.live_sets != b.live_sets) return "a live set";
  return a.boxes != b.boxes ? "the box filter" : "totals by site";
}

}  // namespace

backend_switch::backend_switch(job const& settings, model::column_store& store, notifier& user)
    : _settings{settings}, _store{store}, _user{user} {
  if (needs_cuda()) gpus();
}

gpu_farm& backend_switch::gpus() {
  std::scoped_lock const lock{_mutex};
  return _gpus ? *_gpus : _gpus.emplace(_settings, !needs_cuda(), _store, _user);
}

std::vector<engine::answer> backend_switch::replay(std::span<engine::series_view const> series,
                                                   engine::rules const& how,
                                                   engine::query const& wanted) {
  auto const run_on_cpu = [&] {
    return engine::replay(engine::cpu_backend(), series, how, wanted,
                          {.chunk_events = _settings.chunk_events, .store = &_store});
  };
  if (needs_cuda()) {
    auto answers = gpus().replay(series, how, wanted);
    if (!_settings.verify) return answers;
    auto const expected = run_on_cpu();
    for (std::size_t i = 0; i < series.size(); ++i) {
      if (answers[i] == expected[i]) continue;
      throw verify_error{fmt::format("the back ends disagree on {}, in a pool of {} events",
                                     first_difference(answers[i], expected[i]),
                                     series[i].events.rows())};
    }
    return answers;
  }

  std::size_t events = 0;
  for (auto const& each : series) events += each.events.rows();
  bool const has_repaid_start = (_events_so_far += events) >= _settings.gpu_min_events;
  if (_settings.backend == backend_choice::automatic && !_gave_up && has_repaid_start &&
      events >= _settings.gpu_min_events / 1024) {
    try {
      auto answers = gpus().replay(series, how, wanted);
      _used_cuda = true;
      return answers;
    } catch (backend_error const& failure) {
      if (!_gave_up.exchange(true) && (gpus().found_devices() || !_settings.devices.empty())) {
        _user.note(fmt::format("{}; going on with the CPU", failure.what()));
      }
    }
  }
  return run_on_cpu();
}

std::string backend_switch::finish() {
  if (needs_cuda()) {
    gpus().wait_until_started();
    if (_settings.verify) _user.note("verified: CUDA and the CPU agree");
    return _settings.backend == backend_choice::cpu ? "cpu" : "cuda";
  }
  return _used_cuda && !_gave_up ? "cuda" : "cpu";
}

}  // namespace memprof::jobs
