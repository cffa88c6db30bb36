#pragma once

#include "questions/command.hpp"

namespace memprof::questions {

/// Defined in answers.hpp, and instantiated beside each command. So a command needs no header.
template <typename Command>
std::unique_ptr<command> make();

struct listed_command {
  std::string_view task;  ///< Its heading in the help.
  std::unique_ptr<command> asked;
};

/// In the order of the help.
std::vector<listed_command> all_commands();

}  // namespace memprof::questions
