#pragma once

#include <algorithm>
#include <array>

#include "memprof/comparison.hpp"

namespace memprof {

struct caveat_wording {
  std::string_view name;
  std::string_view text;
};

/// In the order of `caveat_kind`.
inline constexpr auto caveat_wordings = std::to_array<caveat_wording>({
    {"unreadable", "Could not be read"},
    {"partial", "Partial, so the real peak may be higher"},
    {"missing_ranks", "No trace"},
    {"missing_shards", "Some shards of the job are missing"},
    {"nothing_recorded", "No memory events to go by (analyze says why)"},
    {"no_gpu_events", "A GPU was at work, but only the host's memory is recorded"},
    {"pool_not_found", "Has no pool that --pool names, so nothing of it counts"},
    {"empty_window", "No memory events in the window"},
    {"unread_module", "A compiled module is damaged, so its plan is missing"},
    {"final_state_only", "Recorded without history, so the peak is only the state at the dump"},
    {"unpaired", "No counterpart on the other side"},
    {"pool_gone", "Lacks a pool that the baseline has"},
    {"different_sizes", "One side counts requested sizes, the other whole blocks"},
    {"different_formats", "The two sides are in different formats, which name sites differently"},
    {"paired_by_order", "Paired by the order of their paths, for lack of a rank"},
    {"ran_out", "Ran out of memory at least once, so it asked for more than its peak"},
    {"late_history", "The history began late, so an earlier peak would be missed"},
    {"lower_bound", "The real peak may be higher"},
    {"upper_bound", "The real peak may be lower"},
    {"either_way", "The real peak may be higher or lower"},
    {"higher_before", "The allocator's own peak since the process started is over the limit"},
    {"few_events",
     "A device has far fewer events than the others, so it may not have reached its peak"},
    {"estimate", "An estimate or a bound (analyze says why)"},
    {"rows_cut", "Saved with --top, so a site may be hidden in `other`"},
    {"earlier_dumps", "Only the latest of several dumps counts"},
    {"one_rank_of_many", "Only one rank of a larger job; --world-size asks for all"},
    {"other_gpus", "Also has memory on a GPU that is not compared (analyze lists it)"},
});

static_assert(caveat_wordings.size() == static_cast<std::size_t>(caveat_kind::other_gpus) + 1);

constexpr auto names_of(caveat_kind /*unused*/) {
  std::array<std::string_view, caveat_wordings.size()> names;
  std::ranges::transform(caveat_wordings, names.begin(), &caveat_wording::name);
  return names;
}

}  // namespace memprof
