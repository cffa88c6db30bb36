#include <numeric>
#include <tuple>

#include "report/view/origins.hpp"
#include "report/view/stacker.hpp"

namespace memprof::page {
namespace {

struct candidate {
  block_life const* life = nullptr;
  point_range lives;
  std::size_t order = 0;  ///< In which the blocks are visited.
  bool is_total = false;
  bool is_listed = false;  ///< Live at a listed moment.

  /// Of many equal blocks, those that a reader will look for first.
  auto worth() const { return std::tuple{is_total, life->size, is_listed, SIZE_MAX - order}; }
};

class block_keeper {
 public:
  block_keeper(replayed_pool const& replayed, chosen_points const& chosen, detail limit,
               pool_view& view)
      : _replayed{replayed},
        _known{replayed.purpose()},
        _chosen{chosen},
        _limit{limit},
        _view{view},
        _origin_of{*replayed.namer, limit.block_stacks, view} {
    for (std::size_t i = 0; i < (replayed.may_tell_purposes() ? stackings : 1); ++i)
      _stackers.emplace_back(replayed, static_cast<stacking>(i), chosen);
    for (std::size_t i = 0; i < category_count && replayed.table().has_addresses; ++i) {
      if (_known.unlisted[i] > 0)
        _totals.push_back({.size = _known.unlisted[i], .purpose = static_cast<category>(i)});
    }
  }

  void run() {
    auto kept = largest();
    auto& past = _view.past;
    past.omitted_blocks = count_blocks(_replayed) - std::ssize(kept) + std::ssize(_totals);
    past.is_whole = _chosen.has_every_event && past.omitted_blocks == 0;
    for (auto& each : _stackers) each.choose(past.is_whole ? most_bands_if_whole : _limit.bands);

    // The largest come first, and so keep their stacks.
    for (auto const& each : kept) _origin_of(each.life->site);
    std::ranges::sort(kept, {}, &candidate::order);
    past.blocks.reserve(kept.size());
    for (auto const& each : kept) past.blocks.push_back(describe(each));
    add_bands(kept);
  }

 private:
  static constexpr std::size_t most_bands_if_whole = 256;

  /// Those that are live at some point.
  void for_each_candidate(auto visit) const {
    std::size_t order = 0;
    std::size_t from = 0;
    auto const offer = [&](block_life const& life, bool is_total) {
      if (++order % 4096 == 0) _replayed.store->pace();
      auto const lives = _chosen.during(life, from);
      from = lives.begin;
      if (!lives.empty()) visit(candidate{&life, lives, order, is_total});
    };
    for (auto const& life : _totals) offer(life, true);
    for (auto const& life : _known.lives.older) offer(life, false);
    for (auto const& life : _known.lives.born) offer(life, false);
  }

  std::vector<candidate> largest() {
    auto const most = _limit.blocks + _totals.size();
    std::vector<candidate> best;
    std::optional<candidate> to_beat;
    auto const keep_the_best = [&] {
      if (best.size() <= most) return;
      auto const cut = best.begin() + static_cast<std::ptrdiff_t>(most);
      std::ranges::nth_element(best, cut, std::greater{}, &candidate::worth);
      to_beat = *cut;
      best.erase(cut, best.end());
    };
    for_each_candidate([&](candidate next) {
      for (auto& each : _stackers) each.weigh(*next.life, next.lives);
      next.is_listed =
          std::ranges::any_of(_chosen.listed, [&](auto at) { return next.lives.contains(at); });
      if (to_beat && next.worth() < to_beat->worth()) return;
      best.push_back(next);
      if (best.size() / 2 > most) keep_the_best();
    });
    keep_the_best();
    std::ranges::sort(best, std::greater{}, &candidate::worth);
    return best;
  }

  void add_bands(std::span<candidate const> kept) {
    auto const& points = _chosen.points;
    std::vector<std::int64_t> unexplained(points.size() + 1);
    for_each_candidate([&](candidate const& next) {
      unexplained[next.lives.begin] -= next.life->size;
      unexplained[next.lives.end] += next.life->size;
      if (!kept.empty() && kept.front().order == next.order) {
        kept = kept.subspan(1);
        return;
      }
      for (auto& each : _stackers) each.sum(*next.life, next.lives);
    });
    unexplained.pop_back();
    std::partial_sum(unexplained.begin(), unexplained.end(), unexplained.begin());
    for (std::size_t i = 0; i < points.size(); ++i) unexplained[i] += points[i].bytes;
    for (std::size_t i = 0; i < _stackers.size(); ++i)
      _view.past.bands[i] = std::move(_stackers[i]).finish(unexplained, _view.names);
  }

  std::string tensor_of(block_life const& life) const {
    auto const& namer = *_replayed.namer;
    if (life.is_named && _known.tensor_names.contains(&life))
      return std::string{namer.name(_known.tensor_names.at(&life))};
    if (life.is_older()) return {};
    auto const tensor = namer.names().tensors[_replayed.table().tensor[_replayed.row(life.begin)]];
    return fmt::format("{}{}", unless_placeholder(namer.name(tensor.type)),
                       unless_placeholder(namer.name(tensor.shape)));
  }

  kind_id kind_of(block_life const& life) {
    auto& text = _view.names.strings;
    block_kind kind{.tensor = text.intern(tensor_of(life))};
    if (!life.is_older() || life.site != 0) kind.made_by = _origin_of(life.site);
    for (std::size_t i = 0; i < _stackers.size(); ++i)
      kind.labels[i] = text.intern(_stackers[i].label(life));
    if (_stackers.size() == stackings) kind.layer = text.intern(_stackers.back().own_label(life));
    if (auto const& streams = _replayed.table().stream; !life.is_older() && !streams.empty())
      kind.stream = text.intern(std::to_string(streams[_replayed.row(life.begin)]));
    return _view.past.kinds.intern(kind);
  }

  origin_id freer_of(block_life const& life) {
    auto const row = _replayed.row(life.end);
    if (!opens_block(_replayed.table().kind[row])) return _origin_of(_replayed.table().site[row]);
    return _view.past.origins.intern({_view.names.strings.intern("unknown (the free was lost)")});
  }

  std::uint64_t address_of(block_life const& life) const {
    if (life.is_older() && life.end == never)
      return _replayed.untouched[static_cast<std::size_t>(&life - _known.lives.older.data())]
          ->address;
    auto const& table = _replayed.table();
    if (table.addresses_are_keys) return 0;
    return table.address[_replayed.row(life.is_older() ? life.end : life.begin)];
  }

  kept_block describe(candidate const& found) {
    auto const& life = *found.life;
    kept_block block{found.lives, life.size, kind_of(life)};
    if (life.is_older()) {
      block.start = found.is_total ? block_start::total : block_start::older;
    } else {
      block.begin_ns = _replayed.time_ns(life.begin).value_or(0);
    }
    if (life.end != never) {
      block.freed_by = freer_of(life);
      block.end_ns = _replayed.time_ns(life.end).value_or(0);
    }
    if (!found.is_total) block.address = address_of(life);
    return block;
  }

  replayed_pool const& _replayed;
  purposes const& _known;
  chosen_points const& _chosen;
  detail _limit;
  pool_view& _view;
  origin_copier _origin_of;
  std::vector<stacker> _stackers;
  std::vector<block_life> _totals;
};

}  // namespace

std::int64_t count_blocks(replayed_pool const& replayed) {
  auto const& window = replayed.answer.window;
  auto const& lives = replayed.purpose().lives;
  auto count = static_cast<std::int64_t>(lives.born_before(window.end)) -
               static_cast<std::int64_t>(lives.born_before(window.begin));
  lives.for_each_live(window.begin - 1, [&](block_life const& /*life*/) { ++count; });
  return count;
}

void add_blocks(replayed_pool const& replayed, chosen_points const& chosen, detail limit,
                pool_view& view) {
  block_keeper{replayed, chosen, limit, view}.run();
}

}  // namespace memprof::page
