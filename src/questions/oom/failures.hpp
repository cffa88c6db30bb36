#pragma once

#include "memprof/oom.hpp"
#include "replay/replayed_pool.hpp"

namespace memprof::questions {

/// What `explain_failures` needs of a replay of `pool`.
engine::query failure_query(model::pool const& pool, engine::time_range window);

/// `format_records_failures` if a failed allocation would show in a file like this one.
pool_ooms explain_failures(replay::selected_trace const& selected,
                           replay::replayed_pool const& replayed, std::size_t top,
                           bool format_records_failures);

}  // namespace memprof::questions
