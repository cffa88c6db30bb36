#pragma once

#include "cli/offered_command.hpp"

namespace memprof::cli {

/// The help of the whole program.
std::string overview(std::span<offered_command const> commands);

/// What follows a command's flags in its help. Unless that `shows_all`, it names the rare ones.
std::string command_footer(offered_command const& command, bool shows_all);

}  // namespace memprof::cli
