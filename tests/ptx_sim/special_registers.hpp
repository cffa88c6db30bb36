#pragma once

#include <string_view>

#include "ptx_sim/program.hpp"

namespace ptx_sim {

/// The function that fills a special register such as `%tid.x`, or null if the name is not one.
decltype(special_register::fill) find_special_register(std::string_view name);

}  // namespace ptx_sim
