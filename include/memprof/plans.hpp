#pragma once

#include <iosfwd>
#include <ostream>

#include "memprof/results.hpp"

// MegEngine's static memory plans. docs/megengine.md describes each field.

namespace memprof {

struct plan_options {
  std::size_t top = 0;          ///< Peaks, and chunks of each, to list; 0 keeps all.
  bool list_operators = false;  ///< Also give the live bytes at each operator.
};

struct plan_chunk {
  std::optional<std::uint64_t> id;  ///< None for the row that sums the chunks beyond `top`.
  std::int64_t bytes = 0;
  double share = 0;   ///< Of the peak, from 0 to 1.
  std::string owner;  ///< The operator that produces it.
};

/// One set of chunks that reaches the highest level.
struct plan_peak {
  std::int64_t position = 0;  ///< Of the first operator at which it is live.
  std::string reached_by;
  std::vector<plan_chunk> chunks;  ///< Largest first; equal ones in file order.
};

struct plan_operator {
  std::int64_t position = 0;
  std::string name;
  std::int64_t live_bytes = 0;
};

struct pool_plan {
  std::string name;
  std::int64_t arena_bytes = 0;
  std::int64_t weight_bytes = 0;
  std::int64_t peak_bytes = 0;
  std::int64_t operator_count = 0;
  std::vector<plan_peak> peaks;
  std::int64_t omitted_peaks = 0;
  std::vector<plan_operator> operators;  ///< In execution order.
};

/// Each plan's arena, weights and distinct peaks. A trace of another format fails.
result<pool_plan> plan(job const& input, plan_options const& options = {});

void write(std::ostream& out, result<pool_plan> const& answer, output_format format);

struct event_file {
  trace_info trace;
  std::string path;      ///< Relative to the log folder, which mirrors the input's folders.
  std::string contents;  ///< Empty if the trace failed.
};

/// One TensorBoard event file for each plan, with the texts and the annotated graph.
std::vector<event_file> export_tensorboard(job const& input);

/// Writes `file` under `folder`, making the folders on the way.
/// @throws output_error
void save(std::string const& folder, event_file const& file);

}  // namespace memprof
