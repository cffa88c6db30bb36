#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "memprof/results.hpp"

// What `ranks`, `diff` and `check` share. Each of their paths holds traces, or saved results of
// `analyze`. docs/comparing.md describes the fields.

namespace memprof {

/// A number of bytes, or a share of some size.
struct margin {
  static constexpr std::int64_t percent = 1'000'000;

  std::int64_t bytes = 0;
  std::int64_t share = 0;  ///< In units of which `percent` make 1%.

  /// Rounded down.
  std::int64_t of(std::int64_t size) const {
    auto const exact = bytes + static_cast<__int128_t>(size) * share / percent / 100;
    return exact > INT64_MAX ? INT64_MAX : static_cast<std::int64_t>(exact);
  }
};

/// From text like `2%`, `0.5%` or `64MiB`.
/// @throws usage_error
margin parse_margin(std::string_view text);

/// Those up to `different_sizes` are always gaps.
enum class caveat_kind : std::uint8_t {
  unreadable,
  partial,
  missing_ranks,
  missing_shards,
  nothing_recorded,
  no_gpu_events,
  pool_not_found,
  empty_window,
  unread_module,
  final_state_only,
  unpaired,
  pool_gone,
  different_sizes,
  different_formats,
  paired_by_order,
  ran_out,
  late_history,
  lower_bound,
  upper_bound,
  either_way,
  higher_before,
  few_events,
  estimate,
  rows_cut,
  earlier_dumps,
  one_rank_of_many,
  other_gpus,
};

/// A reason to trust an answer less, and the traces that give it.
struct caveat {
  caveat_kind kind = caveat_kind::unreadable;
  bool is_of_old = false;  ///< Of the old run, or the baseline.
  std::vector<std::int64_t> ranks{};
  std::vector<std::string> paths{};  ///< Of the traces that have no rank, or are unreadable.
  std::string_view problem{};        ///< The one that puts a peak in doubt, if that is the reason.
  bool blocks_verdict = false;       ///< Without it, this answer could have told more.

  /// With a gap, `check` cannot pass.
  bool is_gap() const { return blocks_verdict || kind <= caveat_kind::different_sizes; }
};

/// One line, such as `No trace: ranks 3, 8-15`.
std::string caveat_text(caveat const& doubt);

}  // namespace memprof
