#pragma once

#include <span>
#include <string>

#include "memprof/overwriting.hpp"

namespace memprof::jobs {

/// Refuses each of `outputs` that is an input, in one search of the input.
/// @throws usage_error
void protect_inputs(job const& input, std::span<std::string const> outputs,
                    input_kind kind = input_kind::traces);

/// Refuses an `output` that holds a trace, even a damaged one, unless this program exported it.
/// A pack may be all that is left of its trace, so it goes only `for_a_new_pack`.
/// @throws usage_error
void protect_recording(std::string const& output, bool for_a_new_pack = false);

}  // namespace memprof::jobs
