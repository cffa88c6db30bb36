#pragma once

#include <string_view>

#include "io/input_file.hpp"
#include "model/trace.hpp"

/// The Chrome traces that `torch.profiler` writes.
namespace memprof::readers::kineto {

bool recognises(std::string_view head);

/// The rank, if the metadata that precedes the events states it.
std::optional<std::int64_t> rank_in(std::string_view head);

model::trace read(io::input_file& file, model::column_store& store);

}  // namespace memprof::readers::kineto
