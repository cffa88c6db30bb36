#pragma once

#include <driver_types.h>

#include <chrono>
#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <memory>

namespace ptx_sim {

/// A queue of work that runs only when something waits for it.
///
/// That is the latest moment CUDA allows, so code that forgets to wait sees stale data.
class stream : public std::enable_shared_from_this<stream> {
 public:
  /// A place in a stream: all that had been queued when it was taken.
  struct position {
    std::weak_ptr<stream> owner;
    std::uint64_t operations = 0;

    /// Runs the stream up to here. A stream that is gone has already finished.
    void reach() const;
  };

  stream(int device, bool blocking) : _device{device}, _blocking{blocking} {}

  int device() const { return _device; }
  bool blocking() const { return _blocking; }
  bool idle() const { return _queue.empty(); }
  position end() { return {weak_from_this(), _finished + _queue.size()}; }

  void push(std::function<void()> operation) { _queue.push_back(std::move(operation)); }
  void finish() { end().reach(); }

 private:
  int _device;
  bool _blocking;
  std::deque<std::function<void()>> _queue;
  std::uint64_t _finished = 0;
};

struct event {
  using clock = std::chrono::steady_clock;

  int device = 0;
  bool timed = true;
  stream::position recorded_at;
  std::shared_ptr<clock::time_point> time;  ///< Null until recorded; set when the stream arrives.
};

/// The streams and events of all devices. A handle that is not live stops the process.
class stream_table {
 public:
  cudaStream_t create_stream(int device, bool blocking);
  void destroy_stream(cudaStream_t handle);

  /// A null `handle` means the default stream of `current_device`.
  stream& find(cudaStream_t handle, int current_device);

  /// Queues work after all that CUDA orders before it: a default stream and the blocking streams
  /// of its device wait for each other.
  void submit(stream& target, std::function<void()> operation);

  /// Runs all that work submitted to `target` now would wait for.
  void synchronize(stream& target);
  void synchronize_device(int device);
  void synchronize_all();

  cudaEvent_t create_event(int device, bool timed);
  void destroy_event(cudaEvent_t handle);
  event& find(cudaEvent_t handle);

  std::size_t live_handles() const {
    return _events.size() +
           static_cast<std::size_t>(std::distance(_streams.lower_bound(0), _streams.end()));
  }

 private:
  using key = std::intptr_t;  ///< A handle, or `-1 - device` for a default stream.

  std::map<key, std::shared_ptr<stream>> _streams;
  std::map<key, event> _events;
  key _next_handle = 0x100;  ///< Clear of CUDA's own special handles. Never used twice.
};

}  // namespace ptx_sim
