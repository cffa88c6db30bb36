#pragma once

#include <span>
#include <string>

#include "memprof/overwriting.hpp"

namespace memprof::jobs {

/// `refuse_to_overwrite`, for many outputs in one search of the input.
void protect_inputs(job const& input, std::span<std::string const> outputs,
                    input_kind kind = input_kind::traces);

}  // namespace memprof::jobs
