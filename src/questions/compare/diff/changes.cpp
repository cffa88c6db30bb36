#include "questions/compare/diff/changes.hpp"

#include <tuple>

#include "questions/compare/pairing.hpp"
#include "render/text/purposes.hpp"

namespace memprof::questions {
namespace {

std::vector<category_change> changed_categories(purpose_split const& before,
                                                purpose_split const& after) {
  std::vector<category_change> changes;
  for (std::size_t i = 0; i < category_count; ++i) {
    auto const what = static_cast<category>(i);
    if (before.bytes_of(what) != after.bytes_of(what))
      changes.push_back({what, before.bytes_of(what), after.bytes_of(what)});
  }
  std::ranges::stable_sort(changes, std::greater{},
                           [](auto const& each) { return std::abs(each.delta_bytes()); });
  return changes;
}

pool_change change_of(pool_pair const& pair, std::size_t top) {
  pool_summary const empty;
  auto const& before = pair.old_pool ? *pair.old_pool : empty;
  auto const& after = pair.new_pool ? *pair.new_pool : empty;
  pool_change change;
  if (pair.old_pool) change.old_pool = origin_of(*pair.old_trace, before);
  if (pair.new_pool) change.new_pool = origin_of(*pair.new_trace, after);
  change.old_peak_bytes = before.peak_bytes;
  change.new_peak_bytes = after.peak_bytes;
  if (before.peak_reserved_bytes && after.peak_reserved_bytes) {
    change.reserved_delta_bytes = *after.peak_reserved_bytes - *before.peak_reserved_bytes;
  }
  change.sites = changed_sites(before.at_peak, after.at_peak, top);
  if (tells_much(before.purpose) && tells_much(after.purpose)) {
    change.categories = changed_categories(*before.purpose, *after.purpose);
    change.old_phase = before.purpose->during;
    change.new_phase = after.purpose->during;
  }
  return change;
}

}  // namespace

diff_result compare_runs(summaries const& old_run, summaries const& new_run, std::size_t top) {
  diff_result answer{report_of(old_run), report_of(new_run), {}, {}};
  caveat_list caveats;
  caveats.review(old_run, true);
  caveats.review(new_run);
  caveats.note_doubts(old_run, true);
  caveats.note_doubts(new_run);
  caveats.note_earlier_dumps(old_run, true);
  caveats.note_earlier_dumps(new_run);
  for (auto const& pair : pair_pools(old_run, new_run, caveats)) {
    answer.pools.push_back(change_of(pair, top));
  }
  std::ranges::stable_sort(answer.pools, std::greater{}, [](pool_change const& pool) {
    return std::tuple{pool.origin().kind.is_gpu(), std::abs(pool.peak_delta_bytes()),
                      !pool.sites.empty()};
  });
  answer.caveats = std::move(caveats).sorted();
  // Whoever names two files knows that they are not the whole job.
  std::erase_if(answer.caveats,
                [](caveat const& each) { return each.kind == caveat_kind::one_rank_of_many; });
  return answer;
}

}  // namespace memprof::questions
