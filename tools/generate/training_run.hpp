#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

namespace memprof::generate {

struct run_shape {
  std::int64_t events = 1'000'000;  ///< Memory events, at least; steps are always whole.
  int devices = 1;
  int layers = 24;
  std::uint64_t seed = 1;
};

/// An operator, and the tensor that it makes.
struct op {
  std::string name;
  std::string shape;
  std::int64_t bytes = 0;
};

struct run_event {
  enum class kind : std::uint8_t { step, executor, op, alloc, free } what = kind::step;
  int thread = 0;  ///< 0 runs Python; on each device, 1 launches work and 2 frees after it.
  std::int64_t time_ps = 0;
  std::int64_t duration_ps = 0;
  std::int64_t step = 0;
  std::size_t op = 0;
  std::uint64_t address = 0;
  std::int64_t bytes = 0;
  std::int64_t bytes_in_use = 0;
  std::int64_t peak_in_use = 0;
};

/// A transformer in training: weights from before the trace, activations that pile up in the
/// forward pass and drain in the backward pass, and scratch memory of varying size.
class training_run {
 public:
  static constexpr int threads_per_device = 2;

  explicit training_run(run_shape shape);

  run_shape const& shape() const { return _shape; }
  std::vector<op> const& ops() const { return _ops; }
  std::int64_t memory_events() const { return _steps * events_per_step(); }

  /// One device's events in time order. Nothing is stored, and each call gives the same ones.
  void play(int device, std::function<void(run_event const&)> const& emit) const;

 private:
  std::int64_t events_per_step() const { return 4 * std::ssize(_ops) * _shape.devices; }

  run_shape _shape;
  std::vector<op> _ops;  ///< The forward pass, then the backward pass.
  std::int64_t _steps = 0;
};

}  // namespace memprof::generate
