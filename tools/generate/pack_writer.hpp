#pragma once

#include <iosfwd>

#include "tools/generate/training_run.hpp"

namespace memprof::generate {

/// Writes the run's memory events as a pack, far sooner than by packing an XPlane. They are stored
/// thread by thread, as there, and so are out of order. The columns are built in memory.
void write_pack(std::ostream& out, training_run const& run);

}  // namespace memprof::generate
