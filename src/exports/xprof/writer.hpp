#pragma once

#include <ostream>

#include "exports/xprof/profile.hpp"

namespace memprof::exports::xprof {

void write_xprof(std::ostream& out, std::span<allocator_profile const> profiles);

}  // namespace memprof::exports::xprof
