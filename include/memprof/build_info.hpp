#pragma once

#include <string_view>
#include <vector>

namespace memprof {

std::string_view version();

/// `cpu`, and `cuda` if it was built in. Unlike `devices`, this does not start the driver.
std::vector<std::string_view> built_backends();

/// True while a GPU that a finished query no longer needs is still starting. `exit` waits for that
/// to end, so a program that is done may prefer `std::quick_exit`.
bool is_starting_a_gpu();

}  // namespace memprof
