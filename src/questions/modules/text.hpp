#pragma once

#include <ostream>

#include "memprof/results.hpp"

namespace memprof::questions {

void write_text(std::ostream& out, result<module_plan> const& answer);

/// For `analyze`: the module that was running at the peak of `pool`, if any.
void print_peak_module(std::ostream& out, trace_result<pool_summary> const& trace,
                       pool_summary const& pool);

}  // namespace memprof::questions
