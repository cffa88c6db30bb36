#pragma once

#include <sys/stat.h>

#include <memory>

#include "model/borrowed_bytes.hpp"

namespace memprof::io {

/// Maps the regular file that had `status` when it was opened; null where that cannot be done.
/// The mapping counts against the memory limit until its last owner lets go.
///
/// Pages that vanish, because the file shrinks or its server fails, would raise SIGBUS. A handler
/// puts zeros in their place, and `expect_unchanged` then fails. Any other SIGBUS is passed on.
std::shared_ptr<model::borrowed_bytes const> map_file(int descriptor, struct stat const& status);

/// @throws input_error, saying that the file changed while it was read
[[noreturn]] void fail_changed();

}  // namespace memprof::io
