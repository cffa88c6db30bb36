#pragma once

#include <iosfwd>
#include <string>

#include "tools/generate/training_run.hpp"

namespace memprof::generate {

std::string allocator_name(int gpu);

/// Writes the run as TensorFlow's profiler would, in constant memory, whatever its size.
void write_xplane(std::ostream& out, training_run const& run);

}  // namespace memprof::generate
