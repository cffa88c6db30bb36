#pragma once

#include "memprof/growth.hpp"

namespace memprof::questions {

void write_text(std::ostream& out, result<pool_growth> const& answer, std::size_t top);

}  // namespace memprof::questions
