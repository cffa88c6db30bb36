#pragma once

#include "model/trace.hpp"

namespace memprof::readers::hlo {

/// Decodes `module`, and adds its plan to `target`: a pool for each memory space, in program order.
/// False if it has no buffer assignment.
/// @throws input_error if it is damaged; no pool is then added
bool add_plan(model::compiled_module const& module, model::trace& target,
              model::column_store& store);

}  // namespace memprof::readers::hlo
