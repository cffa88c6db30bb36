#include "writers/text_caveats.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <map>
#include <ostream>
#include <set>

#include "model/problems.hpp"
#include "writers/escape.hpp"
#include "writers/remedies.hpp"
#include "writers/text_layout.hpp"

namespace memprof::writers {
namespace {

struct wording {
  std::string_view name;
  std::string_view text;
};

/// In the order of `caveat_kind`.
constexpr auto wordings = std::to_array<wording>({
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
static_assert(wordings.size() == static_cast<std::size_t>(caveat_kind::other_gpus) + 1);

}  // namespace

std::string_view name_of(caveat_kind kind) { return wordings[static_cast<std::size_t>(kind)].name; }

std::string caveat_text(caveat const& doubt, std::string_view old_name, std::string_view new_name) {
  std::vector<std::string> subjects;
  if (!doubt.ranks.empty()) subjects.push_back(name_ranks(doubt.ranks));
  if (!doubt.paths.empty()) subjects.push_back(name_some(doubt.paths));
  std::string text{wordings[static_cast<std::size_t>(doubt.kind)].text};
  if (!doubt.problem.empty() && doubt.kind != caveat_kind::late_history) {
    text += fmt::format(" ({}: {})", doubt.problem, model::problem_named(doubt.problem)->meaning);
  }
  if (!subjects.empty()) text += fmt::format(": {}", fmt::join(subjects, "; "));
  auto const side = doubt.is_of_old ? old_name : new_name;
  return side.empty() ? text : fmt::format("{} ({})", text, side);
}

void print_caveats(std::ostream& out, std::span<caveat const> caveats, std::string_view old_name,
                   std::string_view new_name, std::string_view told_remedy) {
  if (!caveats.empty()) out << '\n';
  std::set<std::string_view> told{"", told_remedy};
  for (auto const& doubt : caveats) {
    out << for_terminal(caveat_text(doubt, old_name, new_name)) << '\n';
    if (doubt.is_gap() && told.insert(remedy_for(doubt)).second) {
      out << "  " << remedy_for(doubt) << '\n';
    }
  }
}

std::string_view reservation(std::span<caveat const> caveats) {
  auto const is_loss = [](caveat const& each) { return each.is_gap() && each.problem.empty(); };
  if (std::ranges::any_of(caveats, is_loss)) return ", but the input has gaps";
  auto const is_doubt = [](caveat const& each) { return !each.problem.empty(); };
  return std::ranges::any_of(caveats, is_doubt) ? ", but the peaks are in doubt" : "";
}

std::string format_change(std::int64_t bytes) {
  return (bytes > 0 ? "+" : "") + format_bytes(bytes);
}

std::string format_change(std::int64_t part, std::int64_t whole) {
  auto share = format_share(std::abs(part), whole);
  if (whole <= 0 || part == 0 || share.starts_with('<')) return share;
  return (part > 0 ? "+" : "-") + share;
}

std::string name_some(std::span<std::string const> names) {
  constexpr std::size_t shown = 2;
  if (names.size() <= shown + 1) return fmt::format("{}", fmt::join(names, ", "));
  return fmt::format("{} and {} more", fmt::join(names.first(shown), ", "), names.size() - shown);
}

pool_namer::pool_namer(std::span<pool_origin const* const> all) {
  if (all.empty()) return;
  std::set<std::string_view> paths;
  std::map<std::int64_t, std::string_view> first_of_rank;
  for (auto const* pool : all) {
    _all_ranked = _all_ranked && pool->rank;
    paths.insert(pool->path);
    // The devices of a rank may peak in different dumps.
    if (pool->rank && first_of_rank.emplace(*pool->rank, pool->name).first->second != pool->name) {
      _shares_traces = true;
    }
  }
  _one_trace = paths.size() == 1;
  _shares_traces = _shares_traces || paths.size() < all.size();
  auto const first = *paths.begin();
  std::string_view const shared{first.begin(), std::ranges::mismatch(first, *paths.rbegin()).in1};
  _folder_size = shared.rfind('/') + 1;
}

std::string pool_namer::operator()(pool_origin const& pool) const {
  auto name = pool.name.empty() ? "the unnamed pool" : pool.name;
  if (_one_trace) return name;
  auto const trace =
      pool.rank ? fmt::format("rank {}", *pool.rank) : pool.path.substr(_folder_size);
  return _shares_traces ? fmt::format("{} of {}", name, trace) : trace;
}

std::string pool_namer::operator()(std::span<pool_origin const* const> pools) const {
  if (pools.size() == 1) return (*this)(*pools.front());
  std::vector<std::int64_t> ranks;
  std::vector<std::string> names;
  for (auto const* pool : pools) {
    names_ranks() ? ranks.push_back(*pool->rank) : names.push_back((*this)(*pool));
  }
  return names_ranks() ? name_ranks(std::move(ranks)) : name_some(names);
}

}  // namespace memprof::writers
