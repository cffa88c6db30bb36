#pragma once

#include <string_view>

#include "io/input_file.hpp"
#include "model/trace.hpp"

/// The Chrome trace that TensorFlow's `timeline` module makes of a RunMetadata.
namespace memprof::readers::tensorflow {

bool recognises_chrome_timeline(std::string_view head);

/// A pool for each memory counter.
model::trace read_chrome_timeline(io::input_file& file, model::column_store& store);

}  // namespace memprof::readers::tensorflow
