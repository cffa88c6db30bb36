#pragma once

#include "memprof/hardware.hpp"

namespace memprof::questions {

void write_text(std::ostream& out, hardware const& answer);
void write_text(std::ostream& out, bench_result const& answer);

}  // namespace memprof::questions
