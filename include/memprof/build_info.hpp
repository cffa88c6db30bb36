#pragma once

#include <string_view>
#include <vector>

namespace memprof {

/// `cpu`, and `cuda` if it was built in. Unlike `devices`, this does not start the driver.
std::vector<std::string_view> built_backends();

}  // namespace memprof
