#pragma once

#include "questions/predict/run.hpp"

namespace memprof::questions::predict {

/// The fullest pool of the worst rank at `path`, with its last step made whole where that can be.
/// Empty if it cannot be read, which `read` then tells.
/// @throws usage_error if it shows no PyTorch model
std::optional<run> read_run(job input, std::string const& path, bool needs_layers,
                            input_report& read);

}  // namespace memprof::questions::predict
