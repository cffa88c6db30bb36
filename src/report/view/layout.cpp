#include "replay/segments/layout_replay.hpp"
#include "report/view/parts.hpp"

namespace memprof::page {
namespace {

/// Names the site of the live block at an address.
class owners {
 public:
  owners(replayed_pool const& replayed, engine::live_set const& live, view_names& names)
      : _namer{*replayed.namer}, _names{names} {
    for (auto const begin : live.blocks) {
      auto const row = replayed.row(begin);
      _sites[replayed.table().address[row]] = replayed.table().site[row];
    }
    for (auto const* block : replayed.untouched) {
      if (block->site != 0) _sites[block->address] = block->site;
    }
  }

  string_id at(std::uint64_t address) {
    auto const site = _sites.find(address);
    if (site == _sites.end()) return _names.strings.intern(older_label);
    auto const [label, is_new] = _labels.try_emplace(site->second);
    if (is_new) label->second = _names.strings.intern(_namer.site(site->second));
    return label->second;
  }

 private:
  site_namer const& _namer;
  view_names& _names;
  std::unordered_map<std::uint64_t, model::site_id, model::number_hash> _sites;
  std::unordered_map<model::site_id, string_id> _labels;
};

std::vector<segment> segments_of(segment_map const& map, owners sites) {
  std::vector<segment> segments;
  for (auto at = map.pieces().begin(); at != map.pieces().end(); ++at) {
    auto const& [address, part] = *at;
    if (map.begins_segment(at)) {
      segments.push_back({address, part.traits.is_private(), part.traits.is_expandable});
    }
    auto& home = segments.back();
    home.bytes += part.size;
    home.idle_bytes += part.requested ? 0 : part.size;
    home.pieces.push_back(part.requested ? piece{part.size, part.size, 1, sites.at(address)}
                                         : piece{part.size});
  }
  return segments;
}

/// Keeps those with the most idle bytes, since they are what the map is for.
void keep_idlest(std::vector<segment>& segments, std::size_t count) {
  if (segments.size() <= count) return;
  std::ranges::stable_sort(segments, std::greater{}, [](segment const& each) {
    return std::pair{each.idle_bytes, each.bytes};
  });
  segments.resize(count);
  std::ranges::sort(segments, {}, &segment::address);
}

/// Joins neighbours that are smaller than `grain`, until they reach it.
void join_small(std::vector<piece>& pieces, std::int64_t grain) {
  std::vector<piece> joined;
  for (auto const& next : pieces) {
    if (joined.empty() || joined.back().bytes >= grain || next.bytes >= grain) {
      joined.push_back(next);
      continue;
    }
    auto& run = joined.back();
    if (run.blocks == 0) run.site = next.site;
    if (next.blocks > 0 && next.site != run.site) run.site = string_id::empty;
    run.bytes += next.bytes;
    run.used_bytes += next.used_bytes;
    run.blocks += next.blocks;
  }
  pieces = std::move(joined);
}

}  // namespace

segment_view layout_of(replayed_pool const& replayed, engine::live_set const& live, place when,
                       std::size_t pieces, view_names& names) {
  auto const reserved_rows =
      static_cast<std::size_t>(rows_before(replayed.pool->reserved, {&when, 1}).front());
  layout_replay layout{replayed, live, reserved_rows};
  auto const& map = layout.advance(live.after.at + 1, reserved_rows);
  segment_view view{.segments = segments_of(map, {replayed, live, names}),
                    .reserved_bytes = map.requested_bytes() + map.padding_bytes() +
                                      map.idle_bytes() + map.private_idle_bytes(),
                    .padding_bytes = map.padding_bytes(),
                    .idle_bytes = map.idle_bytes(),
                    .private_idle_bytes = map.private_idle_bytes(),
                    .largest_hole_bytes = map.largest_hole(),
                    .unplaced_bytes = replayed.bytes(live.after.level) - map.requested_bytes()};
  if (map.pieces().size() <= pieces) return view;

  auto const all = std::ssize(view.segments);
  keep_idlest(view.segments, pieces / 2);
  view.omitted_segments = all - std::ssize(view.segments);
  std::int64_t shown_bytes = 0;
  for (auto const& each : view.segments) shown_bytes += each.bytes;
  for (auto& each : view.segments) {
    join_small(each.pieces, shown_bytes / static_cast<std::int64_t>(pieces / 2));
  }
  return view;
}

}  // namespace memprof::page
