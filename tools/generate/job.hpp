#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "tools/generate/training_run.hpp"

namespace memprof::generate {

struct job_request {
  std::string path;
  std::string form = "xplane";
  run_shape shape;            ///< Its events are those of all ranks together.
  std::optional<int> ranks;   ///< With ranks, `path` is a folder.
  std::string expected_path;  ///< Where the right answers go, if anywhere.
};

std::vector<std::string> form_names();

/// Writes the traces, several at once, and returns how many memory events they hold.
/// @throws output_error
std::int64_t write_job(job_request const& request);

}  // namespace memprof::generate
