#pragma once

#include <condition_variable>
#include <deque>
#include <map>
#include <thread>

#include "job/gpus/gpu_worker.hpp"

namespace memprof::jobs {

/// Spreads replays from any threads over the job's GPUs. Each device has a thread, which takes its
/// share of the waiting series into one launch, whatever traces they come from.
/// A device that fails leaves its work to the others.
class gpu_farm {
 public:
  enum class devices : std::uint8_t {
    all_chosen,  ///< Started at once, in the background. For `replay`.
    idle_only,   ///< Started one by one, when a series finds none free. For `race`.
  };

  gpu_farm(job const& settings, devices which, model::column_store& store, notifier& user);
  gpu_farm(gpu_farm const&) = delete;
  gpu_farm& operator=(gpu_farm const&) = delete;
  ~gpu_farm();

  /// Until the answers come, another thread takes this one's place among the job's files, and
  /// this one helps to stage columns.
  /// @throws backend_error once no device is left
  std::vector<engine::answer> replay(std::span<engine::series_view const> series,
                                     engine::rules const& how, engine::query const& wanted);

  struct winner {
    engine::answer answer;
    bool is_gpu = false;
  };
  /// Offers `series` to the GPUs and calls `on_cpu` meanwhile; the first to finish stops the other.
  /// So a GPU that is starting, busy, slow or broken is never waited for.
  winner race(engine::series_view const& series, engine::rules const& how,
              engine::query const& wanted,
              std::function<engine::answer(std::stop_token const&)> const& on_cpu);

  /// Waits until every device has started or failed.
  /// @throws backend_error if none is left
  void wait_until_started();

  struct usage {
    std::size_t batches = 0;
    std::size_t series = 0;
  };
  std::map<int, usage> usage_by_device();

 private:
  /// One series; or all of a replay whose filter tells them apart by their places.
  /// It lives with whoever asked, until it is done or withdrawn.
  struct task {
    std::span<engine::series_view const> series;
    engine::rules const* how;
    engine::query const* wanted;
    std::stop_source race_is_over{std::nostopstate};
    bool is_done = false;
    std::vector<engine::answer> answers{};
    std::exception_ptr failure{};

    std::size_t events() const;
    bool can_join(task const& other) const;
  };
  using batch = std::vector<task*>;

  /// A parallel loop of a device's thread, which waiting threads may join.
  struct open_loop;

  void start_chosen();
  void start_idle();
  void serve(started_gpu gpu);
  batch take_share();
  void run(batch const& tasks, gpu_worker& worker, int device);
  void retire(batch const& unfinished, std::string const& cause);
  void run_loop(std::size_t count, std::function<void(std::size_t)> const& body);
  void help_until_done(std::span<task const> tasks);

  job const& _settings;
  devices _which;
  model::column_store& _store;
  notifier& _user;
  std::size_t _worthwhile_events;  ///< Fewer do not repay a launch of their own.

  std::mutex _mutex;
  std::condition_variable _changed;
  std::deque<task*> _waiting;
  std::vector<open_loop*> _loops;
  std::size_t _devices = 0;  ///< Not yet failed, whether starting, busy or free.
  std::size_t _starting = 0;
  std::size_t _busy = 0;
  std::vector<int> _taken;
  bool _has_lost_one = false;
  std::string _last_failure;
  std::map<int, usage> _usage;
  std::stop_source _closing;
  std::vector<std::jthread> _threads;
};

}  // namespace memprof::jobs
