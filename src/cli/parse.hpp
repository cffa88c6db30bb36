#pragma once

#include "cli/offered_command.hpp"

namespace memprof::cli {

/// Sets the flags of the command that `arguments` choose, and returns it.
/// Null if they asked for help or the version, which is then printed.
/// @throws usage_error
offered_command const* parse(std::span<offered_command const> commands,
                             std::vector<std::string> arguments);

bool asks_to_run(std::span<std::string const> arguments);

/// Sets the flags of `run`, and returns the job's command line. Empty if help was asked for, and
/// has been printed.
/// @throws usage_error
std::vector<std::string> parse_run(offered_command const& run, std::vector<std::string> arguments);

}  // namespace memprof::cli
