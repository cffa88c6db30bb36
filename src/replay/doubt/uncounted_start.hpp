#pragma once

#include "model/trace.hpp"

namespace memprof::replay {

/// Whether the pool's levels leave out memory that is older than the recording. Final segments and
/// the counter of a GPU cover it. PyTorch's counter for the CPU does not, and some files have none.
/// `start_bytes` is what the file shows of that memory.
bool has_uncounted_start(model::trace const& trace, model::pool const& pool,
                         std::int64_t start_bytes);

}  // namespace memprof::replay
