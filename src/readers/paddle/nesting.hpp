#pragma once

#include <span>

#include "readers/paddle/recording.hpp"

namespace memprof::readers::paddle {

/// Finds each span's parent, which JSON does not state, from the times. `extents` are the spans'.
/// A memory event that the span before it in the file cannot hold gets another.
void nest(tree& recorded, std::span<extent const> extents);

}  // namespace memprof::readers::paddle
