#pragma once

#include "io/input_file.hpp"
#include "memprof/results.hpp"

/// The JSON that `analyze` and `merge` write.
namespace memprof::readers::saved_result {

bool recognises(std::string_view head);

/// @throws input_error with the cause alone
result<pool_summary> read(io::input_file& file);

}  // namespace memprof::readers::saved_result
