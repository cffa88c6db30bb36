#pragma once

#include "memprof/ranks.hpp"
#include "questions/compare/fields.hpp"
#include "render/data/rows.hpp"

namespace memprof::render {

void for_each_field(ranked_pool const& pool, auto& field) {
  field.record("RankedPool");
  for_each_field(part_of<pool_origin>(pool), field);
  field("group", pool.group);
  field("peak_bytes", pool.peak_bytes);
  field("excess_bytes", pool.excess_bytes);
  field("headroom_bytes", pool.headroom_bytes);
}

void for_each_field(site_excess const& row, auto& field) {
  field.record("SiteExcess");
  field("site", row.site);
  field("kind", row.kind);
  field("bytes", row.bytes);
  field("peer_bytes", row.peer_bytes);
  field("excess_bytes", row.excess_bytes());
}

void for_each_field(guest_pool const& pool, auto& field) {
  field.record("GuestPool", "Memory that a rank holds on the device of another.");
  for_each_field(part_of<pool_origin>(pool), field);
  field("peak_bytes", pool.peak_bytes);
  field("site", pool.site);
}

/// A record that names pools by their place among those of the answer.
template <typename Record>
struct among_pools {
  Record const* record = &blank<Record>;
  ranked_pool const* pools = &blank<ranked_pool>;
};

void for_each_field(among_pools<outlier> const& odd, auto& field) {
  field.record("Outlier");
  for_each_field(odd.pools[odd.record->pool], field);
  field("sites", odd.record->sites);
  field("by_category", odd.record->by_category);
}

void for_each_field(among_pools<rank_group> const& each, auto& field) {
  auto const& group = *each.record;
  field.record("RankGroup", "Devices that do the same work.");
  field("format", group.format);
  field("usual_peak_bytes", group.usual_peak_bytes);
  field("noise_bytes", group.noise_bytes);
  field("ranks",
        std::views::transform(group.pools, [&](std::size_t i) { return each.pools[i].rank; }));
}

void for_each_field(ranks_result const& answer, auto& field) {
  auto const with_pools = [&]<typename Record>(Record const& each) {
    return among_pools<Record>{&each, answer.pools.data()};
  };
  field.record("RanksAnswer", {}, "Input");
  for_each_field(compared_input{&answer.input}, field);
  field("outliers", std::views::transform(answer.outliers, with_pools));
  field("groups", std::views::transform(answer.groups, with_pools));
  field("pools", answer.pools);
  field("guests", answer.guests);
  field("caveats", answer.caveats);
  for_each_field(conclude(answer), field);
}

inline void add_rows(table_writer& out, ranks_result const& answer) {
  std::vector<judgement> found;
  found.reserve(answer.pools.size());
  for (auto const& pool : answer.pools)
    found.push_back({answer.groups[pool.group].pools.size() > 1 ? "usual" : "no_peer"});
  for (auto const& [pool, sites, by_category] : answer.outliers)
    found[pool] = {"outlier", sites.front().site, sites.front().excess_bytes()};
  rows_of<ranked_pool, judgement> rows{out};
  for (std::size_t i = 0; i < found.size(); ++i) rows.add(answer.pools[i], found[i]);
}

}  // namespace memprof::render
