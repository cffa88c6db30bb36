#pragma once

#include <functional>
#include <vector>

#include "io/byte_stream.hpp"
#include "job/files/job_files.hpp"
#include "job/resources/memory_budget.hpp"

namespace memprof::jobs {

/// Runs `work` with this many threads at its disposal; 0 is one for each core.
void with_threads(std::size_t threads, std::function<void()> const& work);

/// Is given a file's index, and where to count the bytes that it has read.
using file_task = std::function<void(std::size_t, io::byte_counter&)>;

/// Runs `task` for each file, on as many at once as there are threads and room for, and reports
/// progress. Threads without a file of their own help with the others'.
/// If a task throws, no other is started.
void for_each_file(std::vector<job_file> const& files, memory_budget const& memory, notifier& user,
                   file_task const& task);

}  // namespace memprof::jobs
