#pragma once

#include <future>
#include <memory>

#include "engine/replay.hpp"
#include "memprof/options.hpp"

namespace memprof::jobs {

/// Sends each replay to the back end that the job asks for, and verifies or falls back.
class backend_switch {
 public:
  /// If the job needs CUDA, starts it in the background, so that parsing overlaps its start-up.
  explicit backend_switch(job const& settings);

  /// Does the same if a file of this size probably holds enough events for `automatic`.
  void expect_file(std::uintmax_t bytes);

  /// @throws backend_error, verify_error
  std::vector<engine::answer> replay(std::span<engine::series_view const> series,
                                     engine::rules const& how, engine::query const& wanted);

  /// The back end that answered.
  /// @throws backend_error if the job needs CUDA and has none, even with nothing to compute
  std::string finish();

 private:
  bool needs_cuda() const { return _settings.verify || _settings.backend == backend_choice::cuda; }
  void start_cuda();
  engine::backend const* cuda();

  job const& _settings;
  std::shared_future<std::unique_ptr<engine::backend>> _cuda;
  bool _gave_up = false;
  bool _used_cuda = false;
};

}  // namespace memprof::jobs
