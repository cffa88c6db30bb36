#pragma once

#include <string_view>

// The names that a trace has only if this program exported, recorded or read it.

namespace memprof::model {

/// The first key, so that the first bytes tell an export from a recording.
inline constexpr std::string_view exporter_key = "exported_by_memprof_gpu";

/// The names of the problems that it inherits from its trace, with spaces between them.
inline constexpr std::string_view inherited_problems_key = "memprof_gpu_problems";

/// The operator of the weights that a trace states to be older than itself.
inline constexpr std::string_view older_weights_label = "weights from before the trace";

/// The scope of an operator that records a graph inside a backward node.
inline constexpr std::string_view recomputation_scope = "a recomputation";

/// The scopes of a compiled module's arguments.
inline constexpr std::string_view arguments_scope = "the arguments";
inline constexpr std::string_view donated_arguments_scope = "the donated arguments";

}  // namespace memprof::model
