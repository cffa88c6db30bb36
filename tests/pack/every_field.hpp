#pragma once

#include "model/trace.hpp"
#include "pack/pack.hpp"

namespace memprof::test {

/// A small trace that uses every field of version 1, with values that tell the fields apart.
/// tests/data/pack/every_field.mempack was written from it, so it must stay as it is.
model::trace every_field();

inline pack::label const every_field_label{"xplane", 7};

}  // namespace memprof::test
