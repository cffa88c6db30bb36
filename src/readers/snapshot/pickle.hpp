#pragma once

#include "io/input_file.hpp"
#include "readers/snapshot/value_stack.hpp"

namespace memprof::readers::snapshot {

inline constexpr std::string_view contains_code =
    "contains code: the pickle names a Python class or function, as a model checkpoint does, and a "
    "snapshot holds only data. Nothing was run";

bool is_pickle(std::string_view head);

/// Decodes protocols 2 to 5 onto `stack`. Only data is decoded: nothing is ever looked up or run.
/// Counts in `trace` a cut, damage, or another pickle after the first.
/// @throws input_error if the pickle contains code
void decode_pickle(io::input_file& file, value_stack& stack, model::trace& trace);

}  // namespace memprof::readers::snapshot
