#pragma once

#include "questions/command.hpp"

namespace memprof::cli {

struct offered_command {
  std::string name;
  questions::command* asked;
  jobs::flag_list flags;
};

/// Sets the flags of the command that `arguments` choose, and returns it.
/// Null if they asked for help or the version, which is then printed.
/// @throws usage_error
questions::command* parse(std::span<offered_command const> commands,
                          std::vector<std::string> arguments);

}  // namespace memprof::cli
