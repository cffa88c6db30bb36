#pragma once

#include <string_view>

#include "io/input_file.hpp"
#include "model/trace.hpp"

/// What the TensorFlow and JAX profilers write: one XSpace message (`*.xplane.pb`), or one for
/// every few seconds (`*.xplane.riegeli`).
namespace memprof::readers::xplane {

bool recognises(std::string_view head);

model::trace read(io::input_file& file, model::column_store& store);

}  // namespace memprof::readers::xplane
