#pragma once

#include <iosfwd>

#include "tools/generate/training_run.hpp"

namespace memprof::generate {

/// Writes the run as `torch.cuda.memory._dump_snapshot` would, in constant memory.
void write_snapshot(std::ostream& out, training_run const& run);

}  // namespace memprof::generate
