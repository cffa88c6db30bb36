#pragma once

#include <condition_variable>
#include <deque>
#include <future>
#include <map>
#include <thread>

#include "engine/replay.hpp"
#include "job/notifier.hpp"

namespace memprof::jobs {

/// Spreads replays from any threads over the job's GPUs. Each device has a thread, which takes its
/// share of the waiting series into one launch, whatever traces they come from.
/// A device that is short of memory takes smaller chunks; one that fails leaves its work to the
/// others.
class gpu_farm {
 public:
  /// Starts the devices in the background. `may_give_up` says that the CPU can take over.
  gpu_farm(job const& settings, bool may_give_up, model::column_store& store, notifier& user);
  gpu_farm(gpu_farm const&) = delete;
  gpu_farm& operator=(gpu_farm const&) = delete;
  ~gpu_farm();

  /// @throws backend_error once no device is left
  std::vector<engine::answer> replay(std::span<engine::series_view const> series,
                                     engine::rules const& how, engine::query const& wanted);

  /// Waits until every device has started or failed.
  /// @throws backend_error if none is left
  void wait_until_started();

  /// Whether there was any GPU to start. Meaningful once a call has failed.
  bool found_devices();

  struct usage {
    std::size_t batches = 0;
    std::size_t series = 0;
  };
  std::map<int, usage> usage_by_device();

 private:
  /// One series; or all of a replay whose filter tells them apart by their places.
  struct task {
    std::span<engine::series_view const> series;
    engine::rules const* how;
    engine::query const* wanted;
    std::size_t events = 0;
    std::promise<std::vector<engine::answer>> answers{};

    bool can_join(task const& other) const;
  };

  void start_devices();
  void serve(int device);
  std::vector<task> take_share();
  void run(std::vector<task>& batch, engine::backend const& backend, std::size_t& chunk_events,
           int device);
  void retire(std::vector<task> unfinished, std::string const& cause, std::optional<int> device);

  job const& _settings;
  model::column_store& _store;
  notifier& _user;
  std::size_t _worthwhile_events;  ///< Fewer do not repay a launch of their own.
  std::size_t _least_chunk_events;

  std::mutex _mutex;
  std::condition_variable _changed;
  std::deque<task> _waiting;
  std::size_t _devices = 1;   ///< Not yet failed. Until they are listed, this stands for them all.
  std::size_t _starting = 1;  ///< Likewise.
  std::size_t _busy = 0;
  bool _found_devices = false;
  bool _stopping = false;
  std::string _last_failure;
  std::map<int, usage> _usage;
  std::jthread _starter;
};

}  // namespace memprof::jobs
