#pragma once

#include "cli/offered_command.hpp"

// Scripts with which a shell completes commands, flags and their values.

namespace memprof::cli {

std::string bash_completion(std::span<offered_command const> commands);
std::string zsh_completion(std::span<offered_command const> commands);

}  // namespace memprof::cli
