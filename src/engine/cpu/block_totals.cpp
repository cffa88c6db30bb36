#include "engine/cpu/block_totals.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "engine/site_totals.hpp"
#include "model/parallel.hpp"

namespace memprof::engine::cpu {

/// Two sets of totals in one array, since sites are numbered densely.
class alignas(64) block_totals::dense_totals {
 public:
  static constexpr std::uint32_t sets = 2;

  [[gnu::always_inline]] void add(std::uint32_t set, site_id site, std::int64_t bytes) {
    auto const index = sets * std::size_t{site + 1} + set;  // `older_site` wraps to 0.
    if (index >= _amounts.size() || _amounts[index].blocks == 0) [[unlikely]] {
      start(index);
    }
    ++_amounts[index].blocks;
    _amounts[index].bytes += bytes;
  }

  /// Each total has its set as its group.
  void drain(auto take) {
    for (auto const index : _used) {
      auto const [blocks, bytes] = std::exchange(_amounts[index], {});
      take(site_total{static_cast<std::uint32_t>(index % sets),
                      static_cast<site_id>(index / sets - 1), blocks, bytes});
    }
    _used.clear();
  }

 private:
  struct amount {
    std::int64_t blocks = 0;
    std::int64_t bytes = 0;
  };

  [[gnu::noinline]] void start(std::size_t index) {
    if (index >= _amounts.size()) _amounts.resize(index + 1);
    _used.push_back(index);
  }

  model::large_vector<amount> _amounts;
  std::vector<std::size_t> _used;
};

namespace {

std::size_t slices_of(paired_piece const& piece) {
  return model::count_slices(piece.paired.size(), piece.slice);
}

/// A task has the blocks that end in one slice, and those that one shard leaves open.
std::size_t live_tasks(paired_piece const& piece) {
  return std::max(slices_of(piece), piece.left_open.size());
}

/// Calls `visit(probe, block)` for each of a task's blocks, and each probe at which it is live.
void for_each_live(paired_piece const& piece, probes after, std::size_t task, auto visit) {
  // A block is live at the last few of the probes that precede its end.
  auto const report = [&](block live, std::size_t probes_before_end) {
    for (auto probe = probes_before_end; probe > 0 && after[probe - 1] >= live.begin; --probe) {
      visit(static_cast<std::uint32_t>(probe - 1), live);
    }
  };
  auto const probes_before = [&](position at) {
    return static_cast<std::size_t>(std::ranges::lower_bound(after, at) - after.begin());
  };
  auto const paired = piece.paired.first(std::min(piece.paired.size(), (task + 1) * piece.slice));
  auto at = static_cast<std::size_t>(
      std::max(after.front() - piece.first, static_cast<position>(task * piece.slice)));
  auto passed = probes_before(piece.first + static_cast<position>(at));
  std::array<std::size_t, 512> chosen;
  while (at < paired.size()) {
    // Filtering first is faster than a branch that cannot be predicted.
    std::size_t count = 0;
    for (auto const end = std::min(at + chosen.size(), paired.size()); at < end; ++at) {
      constexpr auto endings =
          1U << static_cast<int>(outcome::closed) | 1U << static_cast<int>(outcome::reopened);
      chosen[count] = at;
      count += endings >> static_cast<int>(paired[at].what) &
               (paired[at].begin <= after.back() ? 1U : 0U);
    }
    for (auto const i : std::span{chosen}.first(count)) {
      while (passed < after.size() && after[passed] < piece.first + static_cast<position>(i))
        ++passed;
      report({paired[i].begin, paired[i].size, paired[i].site}, passed);
    }
  }
  if (task >= piece.left_open.size()) return;
  piece.left_open[task].for_each_open(
      [&, all = probes_before(piece.end())](block live) { report(live, all); });
}

void add_flows(paired_piece const piece, std::size_t begin, std::size_t end, auto& sums) {
  constexpr auto begun = static_cast<std::uint32_t>(flow::begun);
  constexpr auto ended = static_cast<std::uint32_t>(flow::ended);
  for (auto i = begin; i < end; ++i) {
    auto const& event = piece.paired[i];
    auto const size = piece.events.size[i];
    auto const site = piece.events.site[i];
    if (piece.is_usual(i)) [[likely]] {
      auto const set = event.what == outcome::opened ? begun : ended;
      sums.add(set, site + set * (event.site - site), size);
      continue;
    }
    if (begins_block(event.what)) sums.add(begun, site, size);
    if (ends_known_block(event.what)) sums.add(ended, event.site, event.size);
    if (event.what == outcome::closed_older) sums.add(ended, older_site, piece.events.size[i]);
  }
}

template <typename T>
void append_to(std::vector<T>& all, std::vector<T> const& part) {
  all.insert(all.end(), part.begin(), part.end());
}

}  // namespace

block_totals::block_totals() = default;
block_totals::~block_totals() = default;

void block_totals::have_sums(std::size_t count) { _sums.resize(std::max(_sums.size(), count)); }

void block_totals::list_live(paired_piece const& piece, probes after,
                             std::vector<live_block>& found) {
  std::vector<std::vector<live_block>> parts(live_tasks(piece));
  model::on_free_threads(parts.size(), [&](std::size_t task) {
    std::vector<live_block> own;
    for_each_live(piece, after, task,
                  [&](std::uint32_t probe, block live) { own.push_back({probe, live.begin}); });
    parts[task] = std::move(own);
  });
  for (auto const& part : parts) append_to(found, part);
}

void block_totals::total_live(paired_piece const& piece, probes after,
                              std::vector<site_total>& found) {
  std::vector<std::vector<site_total>> parts(live_tasks(piece));
  have_sums(parts.size());
  model::on_free_threads(parts.size(), [&](std::size_t task) {
    auto& first_probes = _sums[task];
    site_totals later_probes;
    for_each_live(piece, after, task, [&](std::uint32_t probe, block live) {
      if (probe < dense_totals::sets) {
        first_probes.add(probe, live.site, live.size);
      } else {
        later_probes.add({probe, live.site, 1, live.size});
      }
    });
    auto own = std::move(later_probes).unsorted();
    first_probes.drain([&](site_total const& total) { own.push_back(total); });
    parts[task] = std::move(own);
  });
  for (auto const& part : parts) append_to(found, part);
}

void block_totals::total_flows(paired_piece const& piece, edges ranges, std::uint32_t first_range,
                               flows& found) {
  std::vector<flows> parts(slices_of(piece));
  have_sums(parts.size());
  auto const offset = ranges.front();
  auto const total_slice = [&](std::size_t begin, std::size_t end) {
    auto const task = begin / piece.slice;
    flows own;
    for (auto next = std::ranges::upper_bound(ranges, offset + begin); begin < end; ++next) {
      auto const until = std::min<std::size_t>(end, *next - offset);
      add_flows(piece, std::exchange(begin, until), until, _sums[task]);
      _sums[task].drain([&](site_total total) {
        auto& list = own[static_cast<flow>(total.group)];
        total.group = first_range + static_cast<std::uint32_t>(next - ranges.begin() - 1);
        list.push_back(total);
      });
    }
    parts[task] = std::move(own);
  };
  model::for_each_slice(piece.paired.size(), total_slice, piece.slice);
  for (auto const& part : parts) {
    append_to(found.begun, part.begun);
    append_to(found.ended, part.ended);
  }
}

}  // namespace memprof::engine::cpu
