#pragma once

#include "memprof/ranks.hpp"

namespace memprof::questions {

void write_text(std::ostream& out, ranks_result const& answer);

}  // namespace memprof::questions
