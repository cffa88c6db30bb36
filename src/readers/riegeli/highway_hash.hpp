#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace memprof::readers::riegeli {

/// HighwayHash of 64 bits. It is written out here because conda-forge has no library for it.
std::uint64_t highway_hash(std::array<std::uint64_t, 4> const& key, std::string_view bytes);

}  // namespace memprof::readers::riegeli
