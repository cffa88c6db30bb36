#include "job/gpus/idle_gpu.hpp"

#include <fmt/format.h>

#include <condition_variable>
#include <future>
#include <mutex>
#include <thread>

#include "engine/cpu/cpu_backend.hpp"
#include "engine/workload.hpp"
#include "kernels/cuda_backend.hpp"
#include "memprof/build_info.hpp"

namespace memprof::jobs {
namespace {

/// Runs the driver's slow calls, which cannot be interrupted, where nobody has to wait for them.
class start_up_threads {
 public:
  static start_up_threads& all() {
    static start_up_threads only;
    return only;
  }

  start_up_threads() {
    // The threads use these. Made before this object, they are destroyed after it.
    engine::cpu_backend();
    model::memory_store();
  }
  start_up_threads(start_up_threads const&) = delete;
  start_up_threads& operator=(start_up_threads const&) = delete;
  /// The CUDA runtime must not be unloaded under one of them.
  ~start_up_threads() { wait_for_all(); }

  /// What `work` returns or throws, unless `stop` comes first.
  std::optional<started_gpu> run(std::function<std::optional<started_gpu>()> work,
                                 std::stop_token const& stop) {
    std::packaged_task task{std::move(work)};
    auto result = task.get_future();
    std::unique_lock lock{_mutex};
    std::thread{[this, task = std::move(task)]() mutable {
      task();
      task = {};  // Frees a result that nobody is waiting for.
      std::scoped_lock const ending{_mutex};
      --_running;
      _changed.notify_all();
    }}.detach();
    ++_running;
    auto const is_ready = [&] {
      return result.wait_for(std::chrono::seconds{0}) == std::future_status::ready;
    };
    return _changed.wait(lock, stop, is_ready) ? result.get() : std::nullopt;
  }

  bool any() {
    std::scoped_lock const lock{_mutex};
    return _running > 0;
  }

  void wait_for_all() {
    std::unique_lock lock{_mutex};
    _changed.wait(lock, [this] { return _running == 0; });
  }

 private:
  std::mutex _mutex;
  std::condition_variable_any _changed;
  std::size_t _running = 0;
};

/// Kernels are loaded, or even compiled, at their first launch, and that belongs to the start-up.
void try_out(engine::backend const& gpu) {
  engine::workload const sample{{.events = 200, .late_per_thousand = 100}};
  auto const answers_on = [series = sample.view()](engine::backend const& device) {
    return engine::replay(device, {&series, 1}, {}, engine::every_stage(),
                          {.limits = {.chunk = 128}});
  };
  if (answers_on(gpu) != answers_on(engine::cpu_backend())) {
    throw backend_error{"it gave a wrong answer to a test"};
  }
}

}  // namespace

std::optional<started_gpu> start_idle_gpu(std::vector<number_range> const& wanted,
                                          std::vector<int> const& taken,
                                          std::stop_token const& stop) {
  auto const start = [wanted, taken, stop]() -> std::optional<started_gpu> {
    auto const device = cuda::find_idle_device([&](int index) {
      return (wanted.empty() || contains(wanted, index)) && std::ranges::count(taken, index) == 0;
    });
    if (!device || stop.stop_requested()) return std::nullopt;
    try {
      started_gpu started{*device, cuda::make_backend(*device)};
      if (!stop.stop_requested()) try_out(*started.backend);
      return started;
    } catch (backend_error const& failure) {
      throw backend_error{fmt::format("GPU {}: {}", *device, failure.what())};
    }
  };
  return start_up_threads::all().run(start, stop);
}

void wait_for_start_ups() { start_up_threads::all().wait_for_all(); }

}  // namespace memprof::jobs

bool memprof::is_starting_a_gpu() { return jobs::start_up_threads::all().any(); }
