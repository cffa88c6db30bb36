#pragma once

#include "io/input_file.hpp"
#include "readers/snapshot/value_stack.hpp"

namespace memprof::readers::snapshot {

enum class pickle_end : std::uint8_t { stopped, cut, followed_by_more };

/// Decodes protocols 2 to 5 onto `stack`. Only data is decoded: nothing is ever looked up or run.
/// @throws input_error if the pickle contains code; `malformed`
pickle_end decode_pickle(io::input_file& file, value_stack& stack);

}  // namespace memprof::readers::snapshot
