#pragma once

#include <atomic>
#include <mutex>
#include <optional>

#include "job/gpu_farm.hpp"

namespace memprof::jobs {

/// Sends each replay, from any thread, to the back end that the job asks for, and verifies or
/// falls back.
class backend_switch {
 public:
  /// If the job needs CUDA, starts it in the background, so that parsing overlaps its start-up.
  backend_switch(job const& settings, model::column_store& store, notifier& user);

  /// @throws backend_error, verify_error
  std::vector<engine::answer> replay(std::span<engine::series_view const> series,
                                     engine::rules const& how, engine::query const& wanted);

  /// The back end that answered.
  /// @throws backend_error if the job needs CUDA and has none, even with nothing to compute
  std::string finish();

 private:
  bool needs_cuda() const { return _settings.verify || _settings.backend == backend_choice::cuda; }
  gpu_farm& gpus();

  job const& _settings;
  model::column_store& _store;
  notifier& _user;
  std::mutex _mutex;
  std::optional<gpu_farm> _gpus;
  std::atomic<std::size_t> _events_so_far = 0;
  std::atomic<bool> _gave_up = false;
  std::atomic<bool> _used_cuda = false;
};

}  // namespace memprof::jobs
