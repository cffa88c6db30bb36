#pragma once

#include "memprof/check.hpp"

namespace memprof::questions {

void write_text(std::ostream& out, check_result const& answer);

}  // namespace memprof::questions
