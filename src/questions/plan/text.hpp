#pragma once

#include "memprof/plans.hpp"

namespace memprof::questions {

void write_text(std::ostream& out, result<pool_plan> const& answer);

}  // namespace memprof::questions
