#pragma once

#include "cli/offered_command.hpp"

// What a user may have meant by a word that is not known. Each is empty if nothing is near.

namespace memprof::cli {

std::string command_meant(std::span<offered_command const> commands, std::string_view word);
std::string flag_meant(offered_command const& command, std::string_view word);

}  // namespace memprof::cli
