#include "questions/compare/ranks/outliers.hpp"

#include <tuple>

#include "job/worst_pools.hpp"
#include "questions/compare/ranks/devices.hpp"
#include "questions/compare/ranks/peers.hpp"
#include "replay/doubt/doubts.hpp"

namespace memprof::questions {
namespace {

constexpr margin default_min_excess{.share = 3 * margin::percent};

/// Compares the devices of one format.
class device_comparison {
 public:
  device_comparison(std::vector<located_summary> devices, ranks_options const& options,
                    caveat_list& caveats)
      : _devices{std::move(devices)}, _options{options}, _caveats{caveats} {
    std::vector<std::int64_t> allocs;
    allocs.reserve(_devices.size());
    for (auto const device : _devices) allocs.push_back(device.pool->allocs);
    std::ranges::sort(allocs);
    std::vector<std::int64_t> dumps(_devices.size());
    std::ranges::transform(_devices, dumps.begin(), [](auto each) { return each.trace->dump; });
    std::ranges::sort(dumps);
    _usual_dump = dumps[dumps.size() / 2];
    for (auto const& [trace, pool] : _devices) {
      _profiles.push_back(_sites.profile_of(*pool));
      bool const is_brief = pool->allocs < allocs[allocs.size() / 2] / idle_divisor;
      if (is_brief) caveats.add(caveat_kind::few_events, *trace);
      _is_cut.push_back(is_brief || trace->status == trace_status::partial);
    }
    if (std::ranges::count(_is_cut, false) == 0) _is_cut.flip();
  }

  void add_to(ranks_result& answer) const {
    auto const first = answer.pools.size();
    for (auto const device : _devices) {
      answer.pools.push_back({origin_of(*device.trace, *device.pool), 0, device.pool->peak_bytes, 0,
                              headroom_of(device), device.pool->plan_of});
    }
    bool const is_given = _options.group_size > 0 || _options.group_stride > 0;
    auto const sets = is_given ? given_peers() : found_peers();
    std::vector<usual_profile> usuals;
    usuals.reserve(sets.size());
    for (auto const& peers : sets) usuals.push_back(usual_of(peers));
    share_noise(usuals);
    for (std::size_t i = 0; i < sets.size(); ++i) {
      auto const& usual = usuals[i];
      rank_group group{_devices.front().trace->format, {}, usual.peak.median, usual.peak.noise, {}};
      if (i > 0) group.set_apart_by = largest_difference(usual.medians, usuals[i - 1].medians);
      for (auto const member : sets[i].members) {
        auto& pool = answer.pools[first + member];
        pool.group = answer.groups.size();
        pool.excess_bytes = pool.peak_bytes - usual.peak.median;
        group.pools.push_back(first + member);
        if (is_odd(member, usual) && is_beyond_doubt(member, sets[i], pool.excess_bytes))
          answer.outliers.push_back({first + member, explain(member, usual),
                                     odd_category(member, sets[i], pool.excess_bytes > 0)});
      }
      std::ranges::sort(group.pools);
      answer.groups.push_back(std::move(group));
    }
  }

 private:
  struct usual_profile {
    usual_range peak;
    profile medians;
    std::unordered_map<std::size_t, usual_range> of_site;
    /// Set if one device is all there is to go by: sizes then prove nothing, but blocks do.
    profile const* only_peer = nullptr;
  };

  std::vector<peer_set> found_peers() const {
    // Lost frees make two peers hold different things, but they still allocate equally often.
    auto const may_be_lower = [](located_summary each) {
      return !reasons_to_be_lower(*each.pool).empty();
    };
    if (_devices.size() == 2 && std::ranges::any_of(_devices, may_be_lower) &&
        std::abs(_devices[0].pool->allocs - _devices[1].pool->allocs) <=
            _devices[0].pool->allocs / 100) {
      return {{{0, 1}, 2}};
    }
    return find_peers(_profiles, _is_cut);
  }

  std::vector<peer_set> given_peers() const {
    std::map<std::size_t, peer_set> by_key;
    for (std::size_t i = 0; i < _devices.size(); ++i) {
      auto const rank = _devices[i].trace->rank;
      auto const place = rank ? static_cast<std::size_t>(*rank) : i;
      by_key[_options.group_size > 0 ? place / _options.group_size : place % _options.group_stride]
          .members.push_back(i);
    }
    std::vector<peer_set> sets;
    for (auto& [key, set] : by_key) {
      auto const cut =
          std::ranges::stable_partition(set.members, [&](auto i) { return !_is_cut[i]; });
      set.typical = set.members.size() - (cut.size() < set.members.size() ? cut.size() : 0);
      sets.push_back(std::move(set));
    }
    return sets;
  }

  usual_profile usual_of(peer_set const& peers) const {
    auto const peak_of = [&](std::size_t member) { return _devices[member].pool->peak_bytes; };
    std::vector<std::int64_t> peaks(peers.members.size());
    std::ranges::transform(peers.members, peaks.begin(), peak_of);
    usual_profile usual{usual_range_of(std::move(peaks), peers.typical), {}, {}};
    if (peers.typical == 1 || peers.members.size() == 2) {
      auto const lowest =
          std::ranges::min(std::span{peers.members}.first(peers.typical), {}, peak_of);
      usual.only_peer = &_profiles[lowest];
      usual.medians = *usual.only_peer;
      return usual;
    }
    std::unordered_map<std::size_t, std::vector<peer_value>> by_site;
    for (std::size_t peer = 0; peer < peers.members.size(); ++peer) {
      for (auto const& held : _profiles[peers.members[peer]]) {
        by_site[held.site].push_back({peer, held.bytes});
      }
    }
    for (auto const& [site, values] : by_site) {
      auto const range = usual_range_of(values, peers.members.size(), peers.typical);
      usual.of_site[site] = range;
      if (range.median > 0) usual.medians.push_back({site, range.median});
    }
    std::ranges::sort(usual.medians, {}, &holding::site);
    return usual;
  }

  /// Stages vary alike, so the others vouch for one whose few devices agree by chance.
  static void share_noise(std::span<usual_profile> usuals) {
    std::vector<usual_range*> peaks;
    std::unordered_map<std::size_t, std::vector<usual_range*>> by_site;
    for (auto& usual : usuals) {
      if (usual.only_peer) continue;
      peaks.push_back(&usual.peak);
      for (auto& [site, range] : usual.of_site) by_site[site].push_back(&range);
    }
    widen_to_usual_noise(std::move(peaks));
    for (auto& [site, ranges] : by_site) widen_to_usual_noise(std::move(ranges));
  }

  /// Against the peer whose peak is the median.
  std::optional<category_row> odd_category(std::size_t member, peer_set const& peers,
                                           bool holds_more) const {
    auto others = peers.members;
    std::erase(others, member);
    if (others.empty()) return std::nullopt;
    auto const middle = others.begin() + std::ssize(others) / 2;
    std::ranges::nth_element(others, middle, {}, [&](std::size_t i) {
      return std::pair{_devices[i].pool->peak_bytes, i};
    });
    auto const& own = _devices[member].pool->purpose;
    auto const& usual = _devices[*middle].pool->purpose;
    if (!own || !usual) return std::nullopt;
    category_row most;
    for (std::size_t i = 0; i < category_count; ++i) {
      auto const what = static_cast<category>(i);
      auto const excess = own->bytes_of(what) - usual->bytes_of(what);
      if (holds_more ? excess > most.bytes : excess < most.bytes) most = {what, excess};
    }
    return most.what == category::unknown ? std::nullopt : std::optional{most};
  }

  bool is_odd(std::size_t member, usual_profile const& usual) const {
    auto const& [trace, pool] = _devices[member];
    auto const excess = pool->peak_bytes - usual.peak.median;
    // A run that was cut short has not had the time to reach its peak.
    bool const is_short = _is_cut[member] || trace->status == trace_status::partial ||
                          pool->ooms > 0 || trace->dump < _usual_dump;

    if (excess < 0 && is_short) return false;
    auto least = _options.min_excess.value_or(default_min_excess).of(usual.peak.median);
    // The first rank logs, evaluates and saves for all.
    bool const is_first = trace->rank ? *trace->rank == 0 : member == 0;
    if (!_options.min_excess && (is_first || excess < 0)) least *= 2;
    if (excess == 0 || std::abs(excess) < least) return false;
    if (!usual.peak.holds(pool->peak_bytes)) return true;

    // Noise at some sites must not hide what stands out at a steady one.
    std::int64_t certain = 0;
    for_each_site(
        without_moves(_profiles[member], usual.medians), usual.medians,
        [&](holding own, holding peers) {
          auto const more = excess > 0 ? own.bytes - peers.bytes : peers.bytes - own.bytes;
          bool const is_beyond_noise =
              usual.only_peer
                  ? peers.bytes == 0 || own.blocks > holding_at(*usual.only_peer, own.site).blocks
                  : !usual.of_site.at(own.site).holds(own.bytes);
          if (more < 0 || is_beyond_noise) certain += more;
          return true;
        });
    return certain > 0 && certain >= least;
  }

  /// A peak that may be too high cannot stand out above its peers, nor one too low below them.
  bool is_beyond_doubt(std::size_t member, peer_set const& peers, std::int64_t excess) const {
    auto const& [trace, pool] = _devices[member];
    auto const peer =
        peers.members.front() == member ? peers.members.back() : peers.members.front();
    auto const reasons =
        excess > 0 ? reasons_to_be_lower(*pool) : reasons_to_be_higher(*pool, *_devices[peer].pool);
    for (auto const name : reasons) _caveats.add_doubt(name, *trace, false, true);
    return reasons.empty();
  }

  std::vector<site_excess> differences(profile const& own, profile const& peers) const {
    std::vector<site_excess> rows;
    for_each_site(own, peers, [&](holding a, holding b) {
      auto const& row = a.row ? *a.row : _sites.row(a.site);
      if (a.bytes != b.bytes) rows.push_back({row.site, row.kind, a.bytes, b.bytes});
      return true;
    });
    std::ranges::sort(rows, {}, &site_excess::site);
    return rows;
  }

  std::optional<site_excess> largest_difference(profile const& own, profile const& other) const {
    auto const rows = differences(own, other);
    if (rows.empty()) return std::nullopt;
    return std::ranges::max(rows, {}, [](auto const& row) { return std::abs(row.excess_bytes()); });
  }

  std::vector<site_excess> explain(std::size_t member, usual_profile const& usual) const {
    auto rows = differences(without_moves(_profiles[member], usual.medians), usual.medians);
    auto const sign = _devices[member].pool->peak_bytes > usual.peak.median ? 1 : -1;
    std::ranges::stable_sort(rows, std::greater{},
                             [sign](auto const& row) { return sign * row.excess_bytes(); });
    keep_top(rows, _options.rows.top, [](site_excess& sum, site_excess const& part) {
      sum.bytes += part.bytes;
      sum.peer_bytes += part.peer_bytes;
    });
    // The sites' medians need not add up to the median of the peaks.
    if (auto const rest = usual.peak.median - total_of(usual.medians); rest != 0) {
      if (rows.empty() || rows.back().kind != row_kind::other) {
        rows.push_back({"other (spread among the peers)", row_kind::other});
      }
      rows.back().peer_bytes += rest;
    }
    return rows;
  }

  std::vector<located_summary> _devices;
  ranks_options const& _options;
  caveat_list& _caveats;
  site_numbers _sites;
  std::vector<profile> _profiles;
  std::vector<bool> _is_cut;
  std::int64_t _usual_dump = 0;  ///< A rank with fewer dumps stopped earlier than the others.
};

}  // namespace

ranks_result compare_ranks(summaries const& job, ranks_options const& options) {
  ranks_result answer{report_of(job), {}, {}, {}, {}};
  caveat_list caveats;
  caveats.review(job);
  caveats.note_doubts(job);
  caveats.note_earlier_dumps(job);
  for (auto& traces : group_by_format(job)) {
    std::erase_if(traces.worst_first,
                  [](located_summary main) { return main.pool->peak_bytes == 0; });
    if (traces.worst_first.empty()) continue;
    auto const guests = find_guests(traces.worst_first);
    for (auto const each : guests) {
      answer.guests.push_back({each.origin(), each.pool->peak_bytes,
                               each.pool->at_peak.empty() ? "" : each.pool->at_peak.front().site});
    }
    device_comparison{devices_of(traces.worst_first, guests, caveats), options, caveats}.add_to(
        answer);
  }
  std::ranges::sort(answer.outliers, {}, [&](outlier const& each) {
    auto const excess = answer.pools[each.pool].excess_bytes;
    return std::tuple{excess < 0, -std::abs(excess), each.pool};
  });
  std::ranges::stable_sort(answer.guests, std::greater{}, &guest_pool::peak_bytes);
  answer.caveats = std::move(caveats).sorted();
  return answer;
}

}  // namespace memprof::questions
