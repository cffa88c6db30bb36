#pragma once

#include <cstdint>
#include <span>

namespace memprof::replay {

/// `model::highest` on all cores. Beside a GPU, even one serial pass over a column shows.
std::int64_t column_maximum(std::span<std::int64_t const> values);

}  // namespace memprof::replay
