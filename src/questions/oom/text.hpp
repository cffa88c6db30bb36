#pragma once

#include "memprof/oom.hpp"

namespace memprof::questions {

void write_text(std::ostream& out, result<pool_ooms> const& answer);

}  // namespace memprof::questions
