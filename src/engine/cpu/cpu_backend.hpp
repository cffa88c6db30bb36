#pragma once

#include "engine/backend.hpp"

namespace memprof::engine {

/// Pairs in one pass through a hash table, with a thread for each series.
backend const& cpu_backend();

}  // namespace memprof::engine
