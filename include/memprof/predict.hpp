#pragma once

#include <ostream>

#include "memprof/conclusions.hpp"

// docs/predict.md describes each field; what is unknown is `nullopt`.

namespace memprof {

enum class optimizer_kind : std::uint8_t { sgd, sgd_momentum, adamw, adamw_fused };

/// What to do otherwise than the recorded run did.
struct run_changes {
  std::string recompute{};             ///< A glob of layers, or `all` for those that repeat.
  std::int64_t recomputed_layers = 0;  ///< Only the first so many of those; 0 for all.
  std::optional<optimizer_kind> optimizer{};
  std::int64_t shards = 1;         ///< The ranks of FSDP2.
  bool autocast = false;           ///< To 16 bits.
  std::int64_t micro_batches = 1;  ///< Each batch is split, and the gradients accumulate.
  std::string allocator{};         ///< A value of `PYTORCH_CUDA_ALLOC_CONF`.
};

/// What differs between the runs, with its value in each.
struct varied_value {
  enum class quantity : std::uint8_t { batch, length } what = quantity::batch;
  std::vector<std::int64_t> values{};
};

/// From text like `batch=2,4`.
/// @throws usage_error
varied_value parse_varied(std::string_view text);

struct predict_options {
  std::optional<varied_value> vary{};
  std::optional<std::int64_t> to{};  ///< Without it, the largest value that fits the capacity.
  run_changes changes{};
  std::optional<std::int64_t> headroom_bytes{};  ///< Of the capacity, for the context and NCCL.
};

/// How much a run would need. If the recording shows only part of that, there is no `high_bytes`.
struct estimated_need {
  std::int64_t peak_bytes = 0;
  std::int64_t low_bytes = 0;
  std::optional<std::int64_t> high_bytes;
  std::optional<std::int64_t> peak_reserved_bytes;  ///< If nothing limited the allocator.
  std::optional<bool> fits;  ///< Unknown without a limit, or if the range allows both.
};

struct prediction : estimated_need {
  pool_origin pool;
  std::string changes;  ///< In words; empty for the run as it was.
  std::int64_t recorded_peak_bytes = 0;
  purpose_split purpose;
  std::vector<phase_peak> phases;
  std::optional<std::int64_t> value;    ///< Of what is varied.
  std::optional<std::int64_t> largest;  ///< The largest value that fits; 0 if none does.
  std::optional<double> beyond_data;   ///< The value over the nearest recorded one; 1 between them.
  std::optional<double> paired_share;  ///< Of the allocated bytes of several runs.
  std::optional<std::int64_t> limit_bytes;  ///< The capacity, less the headroom.
  std::optional<std::int64_t> headroom_bytes;
  std::vector<std::string> caveats;
};

struct predict_result {
  input_report input;
  std::vector<prediction> pools;  ///< One, unless a run could not be read.
};

/// Each of `input.paths` is one run. Of a job, the worst rank counts, and its fullest pool.
/// @throws usage_error if the runs do not pair up, or lack what a change needs
predict_result predict(job const& input, predict_options const& options = {});

conclusions conclude(predict_result const& answer);
void write(std::ostream& out, predict_result const& answer, output_format format);

/// A change, and what the run would need after it.
struct remedy : estimated_need {
  std::string kind;  ///< Several are joined by `+`.
  std::string text;  ///< What to write.
  std::string setting;
  std::vector<std::string> command;  ///< The arguments for `memprof-gpu` that predict it.
  run_changes changes{};             ///< The same for `predict`.
};

struct advise_options {
  std::optional<std::int64_t> batch{};  ///< Without it, a batch is taken to split into up to 8.
  std::optional<std::int64_t> headroom_bytes{};
};

struct advise_result {
  input_report input;
  std::vector<prediction> pools;  ///< The run as it was.
  std::vector<remedy> remedies;   ///< Those that fit first, and of them the least intrusive.
};

/// What would make a run fit `input.capacity_bytes`, or else the device that it ran on.
/// @throws usage_error if neither is known
advise_result advise(job const& input, advise_options const& options = {});

void write(std::ostream& out, advise_result const& answer, output_format format);

}  // namespace memprof
