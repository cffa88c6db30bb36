#pragma once

#include <vector>

#include "analysis/subject.hpp"
#include "memprof/oom.hpp"

namespace memprof::analysis {

/// `format_records_failures` if a failed allocation would show in a file like this one.
std::vector<pool_ooms> explain_failures(subject const& asked, oom_options const& options,
                                        bool format_records_failures);

}  // namespace memprof::analysis
