#pragma once

#include "memprof/diff.hpp"
#include "questions/compare/caveat_text.hpp"

namespace memprof::questions {

pool_namer namer_of(diff_result const& answer);

void write_text(std::ostream& out, diff_result const& answer);

}  // namespace memprof::questions
