#pragma once

#include <string_view>

// The keys that a snapshot has only if this program exported it.

namespace memprof::model {

/// The first key, so that the first bytes tell an export from a recording.
inline constexpr std::string_view exporter_key = "exported_by_memprof_gpu";

/// The names of the problems that it inherits from its trace, with spaces between them.
inline constexpr std::string_view inherited_problems_key = "memprof_gpu_problems";

}  // namespace memprof::model
