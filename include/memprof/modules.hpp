#pragma once

#include <iosfwd>
#include <ostream>

#include "memprof/results.hpp"

namespace memprof {

struct modules_options {
  breakdown rows{};  ///< `top` also limits the buffers that are listed.
};

/// XLA's buffer plan for each compiled module and memory space, largest peak first.
result<module_plan> modules(job const& input, modules_options const& options = {});

void write(std::ostream& out, result<module_plan> const& answer, output_format format);

}  // namespace memprof
