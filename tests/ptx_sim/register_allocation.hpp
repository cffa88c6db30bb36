#pragma once

#include "ptx_sim/program.hpp"

namespace ptx_sim {

/// Renumbers the kernel's variables so that those never live together share a row.
///
/// PTX gives nearly every value a register of its own. One of CUB's kernels has thousands, which
/// at 256 bytes each would put a single warp beyond the host's caches.
void allocate_registers(program& kernel);

}  // namespace ptx_sim
