#pragma once

#include <compare>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "tools/generate/training_run.hpp"

namespace memprof::generate {

struct frame {
  std::string name;
  std::string_view file;
  std::int64_t line = 0;

  auto operator<=>(frame const&) const = default;
};

/// What PyTorch would record when an operator allocates or frees, innermost frame first.
std::vector<frame> stack_of(training_run const& run, std::size_t op, bool frees);

}  // namespace memprof::generate
