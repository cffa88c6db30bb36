#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace memprof::generate {

/// How the ranks of a job differ from each other.
struct job_layout {
  int stages = 1;            ///< Of a pipeline; earlier ones keep more micro-batches in flight.
  bool interleaved = false;  ///< Neighbouring ranks are in different stages.
  int noise_percent = 0;     ///< How far a rank's share of the tokens in each MLP may be off.
  std::vector<int> odd_ranks{};
  std::int64_t odd_bytes = std::int64_t{1} << 30;  ///< What those also hold, in `keep_logits`.
};

struct run_shape {
  std::int64_t events = 1'000'000;  ///< Memory events, at least; steps are always whole.
  int devices = 1;
  int layers = 24;
  int kept_per_op = 0;  ///< Small blocks that each operator of the first step leaves behind.
  std::uint64_t seed = 1;
  std::optional<int> rank{};  ///< Only a process of a job has one.
  int world_size = 1;
  job_layout layout{};
};

/// An operator, and the tensor that it makes.
struct op {
  std::string name;           ///< As TensorFlow calls it.
  std::string module;         ///< As a PyTorch model calls it.
  std::string_view function;  ///< PyTorch's operator, or the node of its backward pass.
  std::string shape;
  std::int64_t bytes = 0;
  std::string_view backward_function;
  std::int64_t line = 0;  ///< In the model's file.
  std::string_view caller = "forward";
  bool is_backward = false;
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
  std::int64_t bytes_reserved = 0;
  bool is_new_segment = false;  ///< The block has just been taken from the driver.
};

/// A transformer in training: weights from before the trace, activations that pile up in the
/// forward pass and drain in the backward pass, scratch memory of varying size, and optimizer
/// state that the first step leaves behind. A block is never split, so each is a segment.
class training_run {
 public:
  static constexpr int threads_per_device = 2;
  static constexpr int gpus_per_host = 8;
  static constexpr std::int64_t start_ns = 1'767'225'600'000'000'000;
  static constexpr std::uint64_t weights_address = 0x7E0000000000;

  explicit training_run(run_shape shape);

  run_shape const& shape() const { return _shape; }
  std::vector<op> const& ops() const { return _ops; }
  std::int64_t memory_events() const {
    return _steps * events_per_step() +
           (1 + _shape.kept_per_op * std::ssize(_ops)) * _shape.devices;
  }
  std::int64_t weights_bytes() const;
  std::int64_t capacity() const;
  std::string host() const;

  /// The host's number for one of this process's devices: ranks share their host's GPUs out.
  int gpu(int device) const {
    return _shape.rank.value_or(0) % ranks_per_host() * _shape.devices + device;
  }

  /// One device's events in time order. Nothing is stored, and each call gives the same ones.
  void play(int device, std::function<void(run_event const&)> const& emit) const;

 private:
  void add_forward_pass();
  int ranks_per_host() const { return std::max(1, gpus_per_host / _shape.devices); }
  std::int64_t events_per_step() const { return 4 * std::ssize(_ops) * _shape.devices; }

  run_shape _shape;
  std::vector<op> _ops;  ///< The forward pass, then the backward pass.
  std::int64_t _steps = 0;
};

}  // namespace memprof::generate
