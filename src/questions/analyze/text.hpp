#pragma once

#include <ostream>

#include "memprof/results.hpp"

namespace memprof::questions {

void write_text(std::ostream& out, result<pool_summary> const& answer);

}  // namespace memprof::questions
