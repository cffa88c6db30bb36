#pragma once

#include <iosfwd>

#include "memprof/growth.hpp"

namespace memprof::writers {

void write_text(std::ostream& out, result<pool_growth> const& answer, std::size_t top);
void write_json(std::ostream& out, result<pool_growth> const& answer);
void write_csv(std::ostream& out, result<pool_growth> const& answer);

}  // namespace memprof::writers
