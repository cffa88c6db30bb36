#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <limits>
#include <string>
#include <string_view>

#include "memprof/whatif.hpp"

namespace memprof::questions::whatif {

inline constexpr std::int64_t mib = std::int64_t{1} << 20;
inline constexpr std::int64_t unlimited = std::numeric_limits<std::int64_t>::max();
/// Beyond any device. Under it, no sum in the model can overflow.
inline constexpr std::int64_t largest_device = std::int64_t{1} << 50;

// The constants of PyTorch's caching allocator.
inline constexpr std::int64_t least_block = 512;
inline constexpr std::int64_t largest_small_block = mib;
inline constexpr std::int64_t small_segment = 2 * mib;   ///< Also a page of small blocks.
inline constexpr std::int64_t large_segment = 20 * mib;  ///< Also a page of large blocks.
inline constexpr std::int64_t own_segment_from = 10 * mib;

constexpr std::int64_t round_up(std::int64_t size, std::int64_t unit) {
  return (size + unit - 1) / unit * unit;
}

/// The part of `PYTORCH_CUDA_ALLOC_CONF` that decides where blocks go.
struct settings {
  bool expandable = false;
  std::int64_t max_split_size = unlimited;
  /// For sizes under 2 MiB, under 4 MiB, and so on. 0 leaves them to be rounded as usual.
  std::array<std::int64_t, 16> divisions{};

  bool operator==(settings const&) const = default;

  /// The size that a request is rounded up to.
  std::int64_t block_size(std::int64_t request) const {
    if (request <= least_block) return least_block;
    auto const power = 63 - std::countl_zero(static_cast<std::uint64_t>(request));
    auto const parts = divisions[static_cast<std::size_t>(std::clamp(power - 20, 0, 15))];
    auto const unit = parts != 0 && request > least_block * parts
                          ? (std::int64_t{1} << power) / parts
                          : least_block;
    return (request + unit - 1) & -unit;
  }
};

/// @throws usage_error
settings parse_settings(std::string_view text);

/// What `parse_settings` takes, in one spelling.
std::string to_text(settings const& chosen);

confirmation confirmation_of(settings const& chosen);

}  // namespace memprof::questions::whatif
