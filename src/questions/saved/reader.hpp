#pragma once

#include "io/input_file.hpp"
#include "memprof/results.hpp"

/// The JSON that `analyze` and `merge` write.
namespace memprof::questions {

/// They take a third of the memory, and comparisons do not look at them.
enum class timelines : std::uint8_t { kept, dropped };

/// @throws input_error with the cause alone
result<pool_summary> read_saved_result(io::input_file& file, timelines wanted = timelines::kept);

}  // namespace memprof::questions
