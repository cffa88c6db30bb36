#include "job/backend_switch.hpp"

#include <fmt/format.h>

#include "engine/cpu/cpu_backend.hpp"
#include "kernels/cuda_backend.hpp"
#include "memprof/errors.hpp"

namespace memprof::jobs {
namespace {

std::string_view first_difference(engine::answer const& a, engine::answer const& b) {
  if (a.order != b.order) return "the order of events";
  if (a.counts != b.counts || a.partners != b.partners) return "pairing";
  if (a.end_level != b.end_level || a.levels != b.levels) return "live bytes";
  if (a.peak != b.peak) return "the peak";
  if (a.live_sets != b.live_sets) return "a live set";
  return a.boxes != b.boxes ? "the box filter" : "totals by site";
}

bool has_gpu() {
  try {
    return !cuda::list_devices().empty();
  } catch (backend_error const&) {
    return false;
  }
}

}  // namespace

backend_switch::backend_switch(job const& settings) : _settings{settings} {
  if (needs_cuda()) start_cuda();
}

void backend_switch::start_cuda() {
  if (_cuda.valid()) return;
  _cuda = std::async(std::launch::async, [optional = !needs_cuda()] {
    return optional && !has_gpu() ? nullptr : cuda::make_backend();
  });
}

engine::backend const* backend_switch::cuda() {
  start_cuda();
  return _cuda.get().get();
}

void backend_switch::expect_file(std::uintmax_t bytes) {
  constexpr std::uintmax_t least_bytes_per_event = 100;
  if (_settings.backend == backend_choice::automatic &&
      bytes / least_bytes_per_event >= _settings.gpu_min_events) {
    start_cuda();
  }
}

std::vector<engine::answer> backend_switch::replay(std::span<engine::series_view const> series,
                                                   engine::rules const& how,
                                                   engine::query const& wanted) {
  auto const run_on = [&](engine::backend const& device) {
    return engine::replay(device, series, how, wanted, {.chunk_events = _settings.chunk_events});
  };
  if (needs_cuda()) {
    auto answers = run_on(*cuda());
    if (!_settings.verify) return answers;
    auto const expected = run_on(engine::cpu_backend());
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
  if (_settings.backend == backend_choice::automatic && !_gave_up &&
      events >= _settings.gpu_min_events) {
    try {
      if (auto const* device = cuda()) {
        auto answers = run_on(*device);
        _used_cuda = true;
        return answers;
      }
    } catch (backend_error const& failure) {
      _gave_up = true;
      if (_settings.on_note) {
        _settings.on_note(fmt::format("{}; going on with the CPU", failure.what()));
      }
    }
  }
  return run_on(engine::cpu_backend());
}

std::string backend_switch::finish() {
  if (needs_cuda()) {
    cuda();
    if (_settings.verify && _settings.on_note) {
      _settings.on_note("verified: CUDA and the CPU agree");
    }
    return _settings.backend == backend_choice::cpu ? "cpu" : "cuda";
  }
  return _used_cuda && !_gave_up ? "cuda" : "cpu";
}

}  // namespace memprof::jobs
