#include "job/gpus/gpu_worker.hpp"

#include <fmt/format.h>

namespace memprof::jobs {

gpu_worker::gpu_worker(started_gpu gpu, std::size_t chunk_events, std::size_t least_chunk,
                       notifier& user)
    : _gpu{std::move(gpu)},
      _limits{_gpu.backend->limits({chunk_events, chunk_events})},
      _least_chunk{least_chunk},
      _user{user} {
  if (_gpu.backend->limits().chunk < least_chunk) throw backend_error{"its memory is nearly full"};
}

std::vector<engine::answer> gpu_worker::replay(std::span<engine::series_view const> series,
                                               engine::rules const& how,
                                               engine::query const& wanted,
                                               engine::host_resources const& host) {
  std::size_t events = 0;
  for (auto const& each : series) events += each.events.rows();
  for (bool has_shrunk = false;; has_shrunk = true) {
    try {
      auto answers =
          engine::replay(*_gpu.backend, series, how, wanted, {.limits = _limits, .host = host});
      if (has_shrunk) {
        _user.note(fmt::format("GPU {} is short of memory; it now takes {} events at a time",
                               _gpu.device, _limits.chunk));
      }
      return answers;
    } catch (device_memory_error const&) {
      _limits = {std::min(_limits.chunk, events) / 2, std::min(_limits.held, events) / 2};
      if (_limits.chunk < _least_chunk) throw;
    }
  }
}

}  // namespace memprof::jobs
