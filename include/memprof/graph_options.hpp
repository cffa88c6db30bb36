#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace memprof {

struct device_speed {
  double operations_per_ns = 1;
  double bytes_per_ns = 32;

  bool operator==(device_speed const&) const = default;
};

/// What a graph's run is simulated on.
struct machine {
  device_speed cpu{};
  device_speed gpu{};
  /// How many devices there are; if unset, those that the graph names.
  /// Nodes that name none of them go to the first GPU if `gpus` is positive, else to the first CPU.
  std::optional<std::int64_t> cpus{};
  std::optional<std::int64_t> gpus{};

  bool operator==(machine const&) const = default;
};

/// How a TensorFlow graph becomes a trace. Other formats ignore this, but a job that holds no
/// graph refuses it.
struct graph_options {
  std::string run_metadata{};  ///< A recorded run to take lifetimes from; empty to simulate one.
  machine simulated{};
  std::optional<std::int64_t> batch_size{};  ///< For unknown leading dimensions.
  std::vector<std::string> fetches{};        ///< Signatures or nodes to run; empty for the file's.
  bool keep_details =
      false;  ///< Each node's tensors and attributes; `cost` sets it if it needs them.
  bool is_for_other_side = false;  ///< In a comparison, the other run may be the one with a graph.

  /// The first flag that asks for a certain run of a graph; empty if none does.
  std::string_view first_flag() const {
    if (!run_metadata.empty()) return "--run-metadata";
    if (simulated != machine{}) return "--machine";
    if (batch_size) return "--batch-size";
    return fetches.empty() ? "" : "--fetch";
  }
};

struct cost_options {
  bool per_node = false;
  bool verbose = false;  ///< Per node, with attributes and output shapes.
};

/// From a list like `local` or `gpu-ops=19500,gpu-bytes=1555`; docs/graphs.md has the keys.
/// @throws usage_error
machine parse_machine(std::string_view text);

}  // namespace memprof
