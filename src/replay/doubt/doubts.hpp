#pragma once

#include <string_view>
#include <vector>

#include "engine/replay.hpp"
#include "memprof/results.hpp"
#include "model/trace.hpp"

namespace memprof::replay {

// Which way a peak may be wrong, and so which verdicts on it hold.

/// Problems, by name.
using doubt_list = std::vector<std::string_view>;

/// The doubts about a pool's peak in a window that opens at `from`, in the trace's time. What the
/// history misses does not count against a window that opens inside it.
doubt_list doubts_within(std::int64_t from, model::problem_counts of_file,
                         model::problem_counts const& of_pool);

/// Those doubts about `pool` by which its real peak may be higher, or lower.
doubt_list reasons_to_be_higher(pool_summary const& pool);
doubt_list reasons_to_be_lower(pool_summary const& pool);

/// The same beside `other`. What both recordings miss in the same way does not tell them apart.
doubt_list reasons_to_be_higher(pool_summary const& pool, pool_summary const& other);

/// Whether a problem only says that the history does not span the whole run.
bool is_about_extent(std::string_view name);

/// Whether the pool's levels leave out memory that is older than the recording. Final segments and
/// the counter of a GPU cover it. PyTorch's counter for the CPU does not, and some files have none.
/// `start_bytes` is what the file shows of that memory.
bool has_uncounted_start(model::trace const& trace, model::pool const& pool,
                         std::int64_t start_bytes);

/// Whether the pool's last failed allocation is in `window`, and the run did no work after it.
bool is_ended_by_oom(model::pool const& pool, engine::time_range window);

}  // namespace memprof::replay
