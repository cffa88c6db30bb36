#pragma once

#include "io/input_file.hpp"
#include "memprof/results.hpp"

/// The JSON that `analyze` and `merge` write.
namespace memprof::readers::saved_result {

bool recognises(std::string_view head);

/// They take a third of the memory, and comparisons do not look at them.
enum class timelines : std::uint8_t { kept, dropped };

/// @throws input_error with the cause alone
result<pool_summary> read(io::input_file& file, timelines wanted = timelines::kept);

}  // namespace memprof::readers::saved_result
