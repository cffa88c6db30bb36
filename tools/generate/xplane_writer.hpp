#pragma once

#include <iosfwd>

#include "tools/generate/training_run.hpp"

namespace memprof::generate {

/// Writes the run as TensorFlow's profiler would, in constant memory, whatever its size.
void write_xplane(std::ostream& out, training_run const& run);

}  // namespace memprof::generate
