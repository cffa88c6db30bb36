#pragma once

#include <string_view>

#include "io/input_file.hpp"
#include "model/trace.hpp"

/// What `torch.cuda.memory._dump_snapshot` writes: a pickle, or the same tree as JSON.
namespace memprof::readers::snapshot {

bool recognises(std::string_view head);

/// Whether this program wrote it.
bool is_export(std::string_view head);

model::trace read(io::input_file& file, model::column_store& store);

}  // namespace memprof::readers::snapshot
