#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <sstream>

#include "analysis/job_shape.hpp"
#include "writers/comparison.hpp"
#include "writers/text_caveats.hpp"
#include "writers/text_common.hpp"

namespace memprof::writers {
namespace {

constexpr std::size_t shown_groups = 8;
constexpr std::size_t shown_findings = 5;

/// Outliers of one group that are odd in the same way, the furthest out first.
struct finding {
  outlier const* first = nullptr;
  std::vector<pool_origin const*> pools;
};

class ranks_text {
 public:
  explicit ranks_text(ranks_result const& answer) : _answer{answer} {}

  std::string conclusion() const {
    if (_answer.pools.empty()) return "Nothing to compare: no trace holds memory events.";
    if (_answer.pools.size() == 1) {
      return "Nothing to compare: there is only one device. Give the folder of a whole job.";
    }
    return _answer.outliers.empty() ? all_clear() : alarm();
  }

  std::string whole() && {
    _out << for_terminal(conclusion()) << '\n';
    if (!_answer.input.selection.empty()) {
      _out << "With " << for_terminal(_answer.input.selection) << '\n';
    }
    if (_answer.outliers.size() > 1) print_findings();
    if (!_answer.outliers.empty()) print_sites(_answer.outliers.front());
    if (_answer.pools.size() > 1) print_groups();
    print_caveats(_out, _answer.caveats);
    if (!_answer.outliers.empty()) print_next_command(_answer.outliers.front());
    return std::move(_out).str();
  }

 private:
  ranked_pool const& pool_of(outlier const& odd) const { return _answer.pools[odd.pool]; }
  rank_group const& group_of(outlier const& odd) const {
    return _answer.groups[pool_of(odd).group];
  }
  std::string_view noun() const { return _name.names_ranks() ? "rank" : "device"; }
  std::string count(std::size_t pools) const {
    return format_count(static_cast<std::int64_t>(pools), noun());
  }

  std::string all_clear() const {
    auto const alone = static_cast<std::size_t>(std::ranges::count_if(
        _answer.groups, [](rank_group const& group) { return group.pools.size() == 1; }));
    auto const& highest = *std::ranges::max_element(_answer.pools, {}, &ranked_pool::peak_bytes);
    auto const peak = fmt::format("The highest peak is {}, on {}", format_bytes(highest.peak_bytes),
                                  _name(highest));
    if (alone == _answer.pools.size()) {
      return fmt::format(
          "Each of the {} does different work, so none has a peer; --group-size names peers. {}.",
          count(alone), peak);
    }
    if (std::ranges::any_of(_answer.caveats, &caveat::blocks_verdict)) {
      return fmt::format(
          "Cannot tell whether one of the {} stands out: the peaks that differ are in doubt. {}.",
          count(_answer.pools.size()), peak);
    }
    std::string but;
    if (alone > 0) but = fmt::format(", but {} {} none", alone, alone == 1 ? "has" : "have");
    but += reservation(_answer.caveats);
    if (std::ranges::count(_answer.caveats, caveat_kind::ran_out, &caveat::kind) > 0) {
      but += ", but the job ran out of memory";
    }
    return fmt::format("None of the {} stands out from its peers{}. {}.",
                       count(_answer.pools.size()), but, peak);
  }

  std::string alarm() const {
    auto const& worst = _answer.outliers.front();
    auto const& pool = pool_of(worst);
    auto const peers = std::ssize(group_of(worst).pools) - 1;
    auto const how_far =
        fmt::format("peaks {} ({}) {} its {}", format_bytes(std::abs(pool.excess_bytes)),
                    format_share(std::abs(pool.excess_bytes), group_of(worst).usual_peak_bytes),
                    pool.excess_bytes > 0 ? "above" : "below", peers == 1 ? "only peer" : "peers");
    auto const& site = worst.sites.front();
    auto const cause = fmt::format("{} ({})", site.site, format_change(site.excess_bytes()));
    if (_answer.outliers.size() == 1) {
      return fmt::format("Of {}, {} stands out: it {}. The largest part is {}.",
                         count(_answer.pools.size()), _name(pool), how_far, cause);
    }
    std::vector<pool_origin const*> odd;
    odd.reserve(_answer.outliers.size());
    for (auto const& each : _answer.outliers) odd.push_back(&pool_of(each));
    return fmt::format("Of {}, {} stand out: {}. The furthest, {}, {}; the largest part is {}.",
                       count(_answer.pools.size()), odd.size(), _name(odd), _name(pool), how_far,
                       cause);
  }

  std::vector<finding> findings() const {
    auto const way_of = [this](outlier const& odd) {
      return std::tuple{pool_of(odd).group, pool_of(odd).excess_bytes > 0,
                        std::string_view{odd.sites.front().site}};
    };
    std::vector<finding> all;
    for (auto const& odd : _answer.outliers) {
      auto same =
          std::ranges::find(all, way_of(odd), [&](auto& each) { return way_of(*each.first); });
      if (same == all.end()) same = all.insert(same, {&odd, {}});
      same->pools.push_back(&pool_of(odd));
    }
    return all;
  }

  void print_findings() {
    text_table table{{"<odd", "peak", "vs peers", "", "<on host", "<largest part"}};
    auto const all = findings();
    for (auto const& [first, pools] : std::span{all}.first(std::min(all.size(), shown_findings))) {
      std::set<std::string> hosts;
      for (auto const* pool : pools) hosts.insert(pool->host);
      auto const& pool = pool_of(*first);
      table.add({_name(pools), format_bytes(pool.peak_bytes), format_change(pool.excess_bytes),
                 format_change(pool.excess_bytes, group_of(*first).usual_peak_bytes),
                 hosts.size() == 1 ? pool.host : "-", first->sites.front().site});
    }
    table.drop_blank_columns();
    _out << '\n';
    table.print(_out);
    print_rest(all.size(), shown_findings);
  }

  void print_sites(outlier const& odd) {
    _out << fmt::format("\nAt the peak of {}:\n", for_terminal(_name(pool_of(odd))));
    text_table table{{"excess", "it holds", "peers hold", "<site"}};
    for (auto const& row : odd.sites) {
      bool const is_rest = row.kind == row_kind::other;
      table.add({format_change(row.excess_bytes()), is_rest ? "" : format_bytes(row.bytes),
                 is_rest ? "" : format_bytes(row.peer_bytes), row.site});
    }
    table.print(_out);
  }

  void print_groups() {
    auto const& groups = _answer.groups;
    bool const one_format = groups.front().format == groups.back().format;
    text_table table{{"<peers", "<format", "usual peak", "least", "highest", "least headroom",
                      "<differs from the group above most at"}};
    for (auto const& group : std::span{groups}.first(std::min(groups.size(), shown_groups))) {
      std::vector<pool_origin const*> pools;
      std::set<std::int64_t> peaks;
      std::set<std::int64_t> headrooms;
      for (auto const index : group.pools) {
        auto const& pool = _answer.pools[index];
        pools.push_back(&pool);
        peaks.insert(pool.peak_bytes);
        if (pool.headroom_bytes) headrooms.insert(*pool.headroom_bytes);
      }
      auto const& apart = group.set_apart_by;
      table.add(
          {_name(pools), one_format ? "" : group.format, format_bytes(group.usual_peak_bytes),
           format_bytes(*peaks.begin()), format_bytes(*peaks.rbegin()),
           headrooms.empty() ? "-" : format_bytes(*headrooms.begin()),
           apart ? fmt::format("{} ({})", apart->site, format_change(apart->excess_bytes())) : ""});
    }
    table.drop_blank_columns();
    _out << '\n';
    table.print(_out);
    print_rest(groups.size(), shown_groups);
  }

  void print_rest(std::size_t rows, std::size_t shown) {
    if (rows > shown) _out << fmt::format("  and {} more; --format csv lists all\n", rows - shown);
  }

  void print_next_command(outlier const& odd) {
    auto const& pool = pool_of(odd);
    _out << "\nNext, list the blocks at its peak:\n  memprof-gpu live " << for_shell(pool.path);
    if (_answer.input.selection.find("--module ") == std::string::npos) {
      _out << " --pool " << for_shell(pool.name);
    } else {
      _out << " --module " << for_shell(pool.name.substr(0, pool.name.find(" space ")));
    }
    _out << " --blocks\n";
  }

  std::ostringstream _out;
  ranks_result const& _answer;
  pool_namer _name{analysis::pointers_to<pool_origin const>(_answer.pools)};
};

}  // namespace

std::string headline(ranks_result const& answer) { return ranks_text{answer}.conclusion(); }

void write_text(std::ostream& out, ranks_result const& answer) {
  out << ranks_text{answer}.whole();
}

}  // namespace memprof::writers
