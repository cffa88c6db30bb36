#pragma once

#include "engine/replay.hpp"
#include "job/gpus/idle_gpu.hpp"
#include "job/notifier.hpp"
#include "memprof/hardware.hpp"

namespace memprof::jobs {

/// Replays on one GPU, and takes fewer events at a time whenever its memory runs short.
class gpu_worker {
 public:
  /// `least_chunk` is the length below which chunks are not worth it.
  /// @throws backend_error if the GPU has no room even for that
  gpu_worker(started_gpu gpu, std::size_t chunk_events, std::size_t least_chunk, notifier& user);

  /// @throws backend_error if the GPU is of no more use
  std::vector<engine::answer> replay(std::span<engine::series_view const> series,
                                     engine::rules const& how, engine::query const& wanted,
                                     engine::host_resources const& host);

 private:
  started_gpu _gpu;
  engine::event_limits _limits;
  std::size_t _least_chunk;
  notifier& _user;
};

}  // namespace memprof::jobs
