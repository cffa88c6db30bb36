#pragma once

#include <cerrno>
#include <string>
#include <system_error>

namespace memprof::io {

inline std::string last_system_error() { return std::generic_category().message(errno); }

}  // namespace memprof::io
