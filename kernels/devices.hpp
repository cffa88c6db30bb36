#pragma once

namespace memprof::cuda {

/// The lowest compute capability that the kernels were compiled for: 75 for 7.5.
int oldest_architecture();

/// Makes `device` this thread's, and opens the process's context on it if there is none yet.
/// @throws backend_error, before opening anything if the driver or the card is too old
void open_device(int device);

}  // namespace memprof::cuda
