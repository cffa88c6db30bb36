#include <sstream>
#include <tuple>

#include "questions/answers.hpp"
#include "questions/compare/ranks/fields.hpp"

namespace memprof {

using namespace questions;

namespace {

constexpr std::size_t shown_groups = 8;
constexpr std::size_t shown_outliers = 5;

/// Outliers of one group that are odd in the same way, the furthest out first.
struct like_outliers {
  outlier const* first = nullptr;
  std::vector<pool_origin const*> pools;
};

class ranks_text {
 public:
  explicit ranks_text(ranks_result const& answer) : _answer{answer} {}

  std::string whole() && {
    auto const drawn = conclude(_answer);
    for (auto const& found : drawn.findings) _out << for_terminal(found.text) << '\n';
    if (!_answer.input.selection.empty()) {
      _out << "With " << for_terminal(_answer.input.selection.text()) << '\n';
    }
    if (_answer.outliers.size() > 1) print_outliers();
    if (!_answer.outliers.empty()) print_sites(_answer.outliers.front());
    if (_answer.pools.size() > 1) print_groups();
    print_caveats(_out, _answer.caveats);
    if (!_answer.guests.empty()) _out << '\n' << drawn.advice.front().text << '\n';
    print_next_commands(_out, drawn.advice);
    return std::move(_out).str();
  }

 private:
  ranked_pool const& pool_of(outlier const& odd) const { return _answer.pools[odd.pool]; }
  rank_group const& group_of(outlier const& odd) const {
    return _answer.groups[pool_of(odd).group];
  }

  std::vector<like_outliers> alike() const {
    auto const way_of = [this](outlier const& odd) {
      return std::tuple{pool_of(odd).group, pool_of(odd).excess_bytes > 0,
                        std::string_view{odd.sites.front().site}};
    };
    std::vector<like_outliers> all;
    for (auto const& odd : _answer.outliers) {
      auto same =
          std::ranges::find(all, way_of(odd), [&](auto& each) { return way_of(*each.first); });
      if (same == all.end()) same = all.insert(same, {&odd, {}});
      same->pools.push_back(&pool_of(odd));
    }
    return all;
  }

  void print_outliers() {
    text_table table{{"<odd", "peak", "vs peers", "", "<on host", "<largest part"}};
    auto const all = alike();
    for (auto const& [first, pools] : std::views::take(all, shown_outliers)) {
      std::set<std::string> hosts;
      for (auto const* pool : pools) hosts.insert(pool->host);
      auto const& pool = pool_of(*first);
      table.add({_name(pools), format_bytes(pool.peak_bytes), format_change(pool.excess_bytes),
                 format_change(pool.excess_bytes, group_of(*first).usual_peak_bytes),
                 hosts.size() == 1 ? pool.host : "-", first->sites.front().site});
    }
    table.print_filled(_out);
    print_rest(_out, all.size(), shown_outliers, "--format csv lists all");
  }

  void print_sites(outlier const& odd) {
    _out << fmt::format("\nAt the peak of {}:\n", for_terminal(_name(pool_of(odd))));
    text_table table{{"excess", "it holds", "peers hold", "<held by"}};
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
    for (auto const& group : std::views::take(groups, shown_groups)) {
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
    table.print_filled(_out);
    print_rest(_out, groups.size(), shown_groups, "--format csv lists all");
  }

  std::ostringstream _out;
  ranks_result const& _answer;
  pool_namer _name{pointers_to<pool_origin const>(_answer.pools)};
};

}  // namespace

void write(std::ostream& out, ranks_result const& answer, output_format format) {
  if (write_data(out, answer, format)) return;
  out << ranks_text{answer}.whole();
}

}  // namespace memprof
