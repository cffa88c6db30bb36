#pragma once

#include "model/trace.hpp"

// What the counter of PyTorch's CPU allocator leaves out.

namespace memprof::readers::kineto {

/// Tensors in shared memory, such as a data loader's batches, state a total of 0. This adds them to
/// the counter of the others.
void count_shared_memory(model::event_table& table, std::span<std::size_t const> by_time);

/// The profiler does not count the weights that are older than a CPU's trace, so the recorder
/// lists them. Each becomes a block, allocated just before the first event.
void add_older_weights(std::string_view stated, model::symbols& names, model::pool& pool);

}  // namespace memprof::readers::kineto
