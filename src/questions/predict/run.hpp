#pragma once

#include "memprof/predict.hpp"
#include "questions/common.hpp"
#include "questions/whatif/allocator/caching_allocator.hpp"
#include "replay/purpose/size_counts.hpp"

#include <cmath>

namespace memprof::questions::predict {

/// A position of the replay, with room to put new events between two.
using tick = std::int64_t;

inline constexpr tick ticks_per_event = 1 << 20;
inline constexpr tick before_all = -ticks_per_event;
inline constexpr tick after_all = INT64_MAX;

/// A node frees what it saved before its gradients are added to the earlier ones.
inline constexpr tick added_after = 4 * ticks_per_event;

/// A size that is only known to lie in a range.
struct estimate {
  std::int64_t low = 0;
  std::int64_t best = 0;
  std::int64_t high = 0;

  static estimate exactly(std::int64_t size) { return {size, size, size}; }

  /// No block grows beyond any device, so that sums stay finite.
  static std::int64_t bytes(double size) {
    return std::llround(std::clamp(size, 0.0, double{whatif::largest_device}));
  }

  estimate times(double for_low, double for_best, double for_high) const {
    return {bytes(static_cast<double>(low) * for_low), bytes(static_cast<double>(best) * for_best),
            bytes(static_cast<double>(high) * for_high)};
  }
  estimate times(double factor) const { return times(factor, factor, factor); }
};

/// Whether a block follows the batch, as far as one run tells.
enum class batch_role : std::uint8_t { fixed, probably_fixed, probably_grows, grows };

/// What autocast does to the result of an operator.
enum class operator_width : std::uint8_t { unknown, halved, norm, softmax, loss };

struct tensor {
  tick begin = before_all;
  tick end = after_all;
  estimate size{};
  category purpose = category::unknown;
  phase born_in = phase::unknown;
  batch_role role = batch_role::fixed;
  operator_width width = operator_width::unknown;
  bool is_workspace = false;
  bool is_scratch = false;      ///< Of a reduction, which takes it only at some sizes.
  bool may_be_a_cast = false;   ///< Its site also makes the next tensor, or is one that casts.
  bool is_weight_copy = false;  ///< Autocast's, in 16 bits.
  whatif::arena_id arena = 0;
  std::uint32_t code = 0;  ///< A hash of what made it, which is the same in other runs.
  model::string_id layer{};

  bool is_live(tick at) const { return begin <= at && at < end; }
  bool is_step_temporary() const {
    return purpose == category::temporaries && born_in == phase::optimizer;
  }
  bool is_state() const { return purpose <= category::optimizer; }
};

/// A stretch of one phase.
struct pass {
  tick begin = 0;
  tick end = 0;
  phase during = phase::unknown;
};

/// One pool's blocks, apart from their trace, so that they can be changed and replayed.
struct run {
  pool_origin origin;
  std::vector<tensor> tensors;  ///< By their beginning.
  std::vector<pass> passes;
  std::vector<std::pair<tick, tick>> skipped;  ///< The steps that were dropped to shorten it.
  std::shared_ptr<model::string_table const> layers;
  std::string optimizer_name;
  std::int64_t recorded_peak = 0;
  bool uses_autocast = false;
  bool communicates = false;
  std::optional<std::int64_t> world_size;

  // The device.
  std::optional<std::int64_t> capacity;
  std::optional<std::int64_t> limit_at_failure;
  whatif::settings allocator;
  std::vector<bool> private_arenas;
  bool knows_tie_rule = false;

  // How far to trust it.
  std::optional<tick> failed_at;  ///< If that ended the run. Its request is the last tensor.
  bool is_as_recorded = true;     ///< In its sizes.
  bool is_lower_bound = false;
  bool keeps_growing = false;
  bool tells_reserved = true;
  double margin = 0;  ///< A share of the peak, for what the ranges of the tensors leave out.
  double reserved_margin = 0;  ///< Of the limit, if the order of allocations is not the real one.
  std::vector<std::string> caveats;

  bool is_cached() const { return origin.kind.allocator == allocator_kind::pytorch_caching; }
  bool uses_adam() const { return optimizer_name == "Adam" || optimizer_name == "AdamW"; }
  bool has(phase during) const { return std::ranges::count(passes, during, &pass::during) > 0; }

  std::span<tensor> born_in(pass const& some) { return born_in(std::span{tensors}, some); }
  std::span<tensor const> born_in(pass const& some) const {
    return born_in(std::span{tensors}, some);
  }

  size_counts live_sizes(category what, tick at) const;

  /// Those of the parameters, as the first backward pass finds them.
  size_counts parameter_sizes() const;

  void add(std::span<tensor const> more);

 private:
  template <typename Tensor>
  static std::span<Tensor> born_in(std::span<Tensor> all, pass const& some) {
    return {std::ranges::lower_bound(all, some.begin, {}, &tensor::begin),
            std::ranges::lower_bound(all, some.end, {}, &tensor::begin)};
  }
};

}  // namespace memprof::questions::predict
