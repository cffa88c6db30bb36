#pragma once

#include <iosfwd>

#include "tools/generate/training_run.hpp"

namespace memprof::generate {

/// Writes the run as `torch.profiler` would, in constant memory.
void write_kineto(std::ostream& out, training_run const& run);

}  // namespace memprof::generate
