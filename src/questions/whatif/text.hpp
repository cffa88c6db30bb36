#pragma once

#include "memprof/whatif.hpp"

namespace memprof::questions::whatif {

void write_text(std::ostream& out, result<pool_whatif> const& answer);

}  // namespace memprof::questions::whatif
