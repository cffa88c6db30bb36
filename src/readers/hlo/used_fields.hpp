#pragma once

#include "model/compiled_module.hpp"

namespace memprof::readers::hlo {

/// Leaves only what its plan is made from. The rest holds the values of its constants, such as the
/// arrays that a jitted function closed over, and the options of the compiler.
void keep_used_fields(model::compiled_module& module, model::column_store& store);

}  // namespace memprof::readers::hlo
