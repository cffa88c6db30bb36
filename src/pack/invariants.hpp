#pragma once

#include "model/trace.hpp"

namespace memprof::pack {

/// Checks what every other reader ensures by construction, and the analyses take on trust:
/// lengths, ids, kinds and magnitudes. A checksum only shows that the bytes are those written.
/// @throws input_error
void check_invariants(model::trace const& trace);

}  // namespace memprof::pack
