#pragma once

#include <functional>

#include "io/byte_stream.hpp"
#include "job/files/job_files.hpp"
#include "model/trace.hpp"

namespace memprof::jobs {

/// Reads one file and hands it to `visit`, which may count more problems in the trace.
/// A failure to read, there too, is returned as a failed trace.
trace_info read_trace(job_file const& file, job const& settings, model::column_store& store,
                      io::byte_counter& taken,
                      std::function<void(model::trace&, trace_info&)> const& visit);

}  // namespace memprof::jobs
