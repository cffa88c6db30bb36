#pragma once

#include "job/files/job_files.hpp"

namespace memprof::jobs {

/// Takes out of `files`, and returns, those that only repeat another: a second name of a file, a
/// pack beside its original, and an export beside a recording. Different ranks never repeat.
std::vector<job_file> take_repeats(std::vector<job_file>& files, job const& settings);

}  // namespace memprof::jobs
