#pragma once

#include "job/options/flags.hpp"

namespace memprof::jobs {

/// The options of a job, for the command line and for Python alike.
void add_job_flags(flag_list& flags, job& input);

/// Those of them that apply to saved results.
void add_saved_result_flags(flag_list& flags, job& input);

}  // namespace memprof::jobs
