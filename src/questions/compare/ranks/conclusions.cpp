#include "memprof/ranks.hpp"
#include "questions/compare/caveats.hpp"
#include "questions/compare/text.hpp"
#include "render/text/purposes.hpp"

namespace memprof {

using namespace questions;

namespace {

class ranks_verdict {
 public:
  explicit ranks_verdict(ranks_result const& answer) : _answer{answer} {}

  conclusions draw() const {
    auto drawn = compare_devices();
    if (_answer.guests.empty()) return drawn;
    auto const& largest = _answer.guests.front();
    std::int64_t bytes = 0;
    std::vector<std::int64_t> ranks;
    for (auto const& each : _answer.guests) {
      if (each.name != largest.name) continue;
      bytes += each.peak_bytes;
      ranks.push_back(each.rank.value_or(0));
    }
    bool const leads = _answer.outliers.empty() ||
                       bytes > _answer.pools[_answer.outliers.front().pool].excess_bytes;
    drawn.findings.insert(
        leads ? drawn.findings.begin() : drawn.findings.end(),
        {"on_another_device",
         fmt::format("Other ranks hold memory on {}, which is not their own device: {} in all, "
                     "from {}. The largest part is {}.",
                     largest.name, format_bytes(bytes), name_ranks(ranks), largest.site),
         largest,
         {{"foreign_bytes", bytes}},
         largest.site});
    drawn.advice.insert(
        drawn.advice.begin(),
        {.kind = "keep_ranks_apart",
         .text =
             "Call torch.cuda.set_device(local_rank) first, and give torch.load a map_location.",
         .pool = largest});
    return drawn;
  }

 private:
  conclusions compare_devices() const {
    if (_answer.pools.empty())
      return {{{"cannot_tell", "Nothing to compare: no trace holds memory events."}}};
    if (_answer.pools.size() == 1) {
      return {{{"no_peers",
                "Nothing to compare: there is only one device. Give the folder of a whole job."}}};
    }
    if (_answer.outliers.empty()) return {{all_clear()}};
    auto const& worst = _answer.outliers.front();
    auto const& pool = _answer.pools[worst.pool];
    std::vector<figure> const figures{{"outliers", std::ssize(_answer.outliers)},
                                      {"peak_bytes", pool.peak_bytes},
                                      {"excess_bytes", pool.excess_bytes}};
    return {{{"outlier", alarm(), pool, figures, worst.sites.front().site}}, {list_blocks(pool)}};
  }

  std::string_view noun() const { return _name.names_ranks() ? "rank" : "device"; }

  std::string count(std::size_t pools) const {
    return format_count(static_cast<std::int64_t>(pools), noun());
  }

  finding all_clear() const {
    auto const alone = static_cast<std::size_t>(std::ranges::count_if(
        _answer.groups, [](rank_group const& group) { return group.pools.size() == 1; }));
    auto const& highest = *std::ranges::max_element(_answer.pools, {}, &ranked_pool::peak_bytes);
    auto const peak = fmt::format("The highest peak is {}, on {}", format_bytes(highest.peak_bytes),
                                  _name(highest));
    auto const found = [&](std::string_view kind, std::string text) {
      return finding{kind, std::move(text), highest, {{"peak_bytes", highest.peak_bytes}}};
    };
    if (alone == _answer.pools.size()) {
      return found("no_peers", fmt::format("Each of the {} does different work, so none has a "
                                           "peer; --group-size names peers. {}.",
                                           count(alone), peak));
    }
    if (std::ranges::any_of(_answer.caveats, &caveat::blocks_verdict)) {
      return found("cannot_tell", fmt::format("Cannot tell whether one of the {} stands out: the "
                                              "peaks that differ are in doubt. {}.",
                                              count(_answer.pools.size()), peak));
    }
    std::string but;
    if (alone > 0) but = fmt::format(", but {} {} none", alone, alone == 1 ? "has" : "have");
    but += reservation(_answer.caveats);
    if (std::ranges::count(_answer.caveats, caveat_kind::ran_out, &caveat::kind) > 0) {
      but += ", but the job ran out of memory";
    }
    return found("no_outlier", fmt::format("None of the {} stands out from its peers{}. {}.",
                                           count(_answer.pools.size()), but, peak));
  }

  std::string alarm() const {
    auto const& worst = _answer.outliers.front();
    auto const& pool = _answer.pools[worst.pool];
    auto const& group = _answer.groups[pool.group];
    auto const peers = std::ssize(group.pools) - 1;
    auto const how_far =
        fmt::format("peaks {} ({}) {} its {}", format_bytes(std::abs(pool.excess_bytes)),
                    format_share(std::abs(pool.excess_bytes), group.usual_peak_bytes),
                    pool.excess_bytes > 0 ? "above" : "below", peers == 1 ? "only peer" : "peers");
    auto const& site = worst.sites.front();
    auto cause = fmt::format("{} ({})", site.site, format_change(site.excess_bytes()));
    if (auto const& row = worst.by_category; row && site.site != name_of(row->what)) {
      cause += fmt::format("; by category, {} ({})", noun_of(row->what), format_change(row->bytes));
    }
    if (_answer.outliers.size() == 1) {
      return fmt::format("Of {}, {} stands out: it {}. The largest part is {}.",
                         count(_answer.pools.size()), _name(pool), how_far, cause);
    }
    std::vector<pool_origin const*> odd;
    odd.reserve(_answer.outliers.size());
    for (auto const& each : _answer.outliers) odd.push_back(&_answer.pools[each.pool]);
    return fmt::format("Of {}, {} stand out: {}. The furthest, {}, {}; the largest part is {}.",
                       count(_answer.pools.size()), odd.size(), _name(odd), _name(pool), how_far,
                       cause);
  }

  static finding list_blocks(ranked_pool const& pool) {
    bool const is_plan = !pool.plan_of.empty();
    return {.kind = "list_blocks",
            .text = "Next, list the blocks at its peak",
            .pool = pool,
            .command = {"live", pool.path, is_plan ? "--module" : "--pool",
                        is_plan ? pool.plan_of : pool.name, "--blocks"}};
  }

  ranks_result const& _answer;
  pool_namer _name{pointers_to<pool_origin const>(_answer.pools)};
};

}  // namespace

conclusions conclude(ranks_result const& answer) {
  auto drawn = ranks_verdict{answer}.draw();
  std::ranges::move(remedies_for(answer.caveats), std::back_inserter(drawn.advice));
  return drawn;
}

}  // namespace memprof
