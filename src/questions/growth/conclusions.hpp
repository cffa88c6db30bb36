#pragma once

#include "memprof/growth.hpp"
#include "render/located.hpp"

namespace memprof::questions {

/// By alarm; then those on a GPU, the judged, the soonest to run out, the fastest growing, the
/// largest.
std::vector<render::located<pool_growth>> most_alarming_first(result<pool_growth> const& answer);

/// `step`, or `dump`.
std::string_view unit_of(pool_growth const& pool);

/// `4.00 MiB a step`
std::string format_rate(pool_growth const& pool, std::int64_t bytes);

}  // namespace memprof::questions
