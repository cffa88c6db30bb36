#pragma once

#include "questions/command.hpp"

namespace memprof::cli {

/// A command as the help and the shell's completion show it.
struct offered_command {
  std::string name;
  std::string_view task;
  std::string_view about;
  std::string_view example;  ///< Its arguments.
  jobs::flag_list flags{};
  questions::command* asked = nullptr;  ///< Null if it is no question.
};

}  // namespace memprof::cli
