#pragma once

#include <atomic>

#include "job/gpus/gpu_farm.hpp"

namespace memprof::jobs {

/// Sends each replay, from any thread, to the back end that the job asks for, and verifies.
class backend_switch {
 public:
  /// If the job needs CUDA, starts it in the background, so that parsing overlaps its start-up.
  backend_switch(job const& settings, model::column_store& store, notifier& user);

  /// @throws backend_error, verify_error
  std::vector<engine::answer> replay(std::span<engine::series_view const> series,
                                     engine::rules const& how, engine::query const& wanted);

  /// `cuda` if a GPU gave any of the answers.
  /// @throws backend_error if the job needs CUDA and has none, even with nothing to compute
  std::string finish();

 private:
  bool needs_cuda() const { return _settings.verify || _settings.backend == backend_choice::cuda; }
  bool is_worth_a_gpu(engine::series_view const& series) const;
  std::vector<engine::answer> on_cpu(std::span<engine::series_view const> series,
                                     engine::rules const& how, engine::query const& wanted,
                                     std::stop_token const& stop = {}) const;
  std::vector<engine::answer> on_cuda(std::span<engine::series_view const> series,
                                      engine::rules const& how, engine::query const& wanted);

  job const& _settings;
  model::column_store& _store;
  notifier& _user;
  gpu_farm _gpus;
  std::atomic<bool> _used_cuda = false;
};

}  // namespace memprof::jobs
