#pragma once

#include <algorithm>
#include <vector>

#include "engine/ordered_series.hpp"

namespace memprof::engine {

/// Packs whole series into chunks of at most `limit` events. A longer one gets chunks of its own.
template <typename LengthOf, typename Visit>
void for_each_chunk(std::size_t series_count, std::size_t limit, LengthOf length_of, Visit visit) {
  std::vector<piece> pieces;
  std::size_t filled = 0;
  auto const flush = [&] {
    if (!pieces.empty()) visit(std::span{pieces});
    pieces.clear();
    filled = 0;
  };
  for (std::size_t series = 0; series < series_count; ++series) {
    auto const length = static_cast<std::size_t>(length_of(series));
    if (filled + length > limit) flush();
    for (std::size_t begin = 0; begin < length; begin += limit) {
      auto const taken = std::min(limit, length - begin);
      pieces.push_back({series, static_cast<position>(begin), static_cast<std::uint32_t>(taken),
                        static_cast<std::uint32_t>(filled)});
      filled += taken;
      if (length > limit) flush();
    }
  }
  flush();
}

inline std::size_t events_in(std::span<piece const> chunk) {
  return std::size_t{chunk.back().offset} + chunk.back().length;
}

}  // namespace memprof::engine
