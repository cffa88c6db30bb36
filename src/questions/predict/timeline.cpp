#include "questions/predict/timeline.hpp"

namespace memprof::questions::predict {
namespace {

constexpr std::int64_t beyond_any_device = 4 * whatif::largest_device;

}  // namespace

timeline::timeline(run const& changed) : _run{changed} {
  _frees.reserve(changed.tensors.size());
  for (std::size_t i = 0; auto const& each : changed.tensors) {
    if (each.end != after_all) _frees.emplace_back(std::max(each.end, each.begin + 1), i);
    ++i;
  }
  std::ranges::sort(_frees);
}

/// It stops when `on_alloc` returns false.
void timeline::for_each(auto on_alloc, auto on_free) const {
  auto free = _frees.begin();
  for (std::size_t i = 0; i < _run.tensors.size(); ++i) {
    for (; free != _frees.end() && free->first <= _run.tensors[i].begin; ++free)
      on_free(free->second);
    if (!on_alloc(i)) return;
  }
}

estimate timeline::peak() const {
  estimate level;
  estimate most;
  for_each(
      [&](std::size_t i) {
        auto const [low, best, high] = _run.tensors[i].size;
        level = {level.low + low, level.best + best, level.high + high};
        most = {std::max(most.low, level.low), std::max(most.best, level.best),
                std::max(most.high, level.high)};
        return std::max(level.best, level.high) < beyond_any_device;
      },
      [&](std::size_t i) {
        auto const [low, best, high] = _run.tensors[i].size;
        level = {level.low - low, level.best - best, level.high - high};
      });
  return most;
}

tick timeline::peak_at() const {
  std::int64_t level = 0;
  std::pair<std::int64_t, tick> most{0, before_all};
  for_each(
      [&](std::size_t i) {
        level += _run.tensors[i].size.best;
        if (level > most.first) most = {level, _run.tensors[i].begin};
        return level < beyond_any_device;
      },
      [&](std::size_t i) { level -= _run.tensors[i].size.best; });
  return most.second;
}

std::vector<phase_peak> timeline::phase_peaks() const {
  std::map<phase, std::int64_t> highest;
  std::int64_t level = 0;
  auto around = _run.passes.begin();
  std::int64_t* current = nullptr;
  for_each(
      [&](std::size_t i) {
        auto const& each = _run.tensors[i];
        level += each.size.best;
        for (; around != _run.passes.end() && around->begin <= each.begin; ++around) {
          current = around->end > each.begin ? &highest[around->during] : nullptr;
        }
        if (current) *current = std::max(*current, level);
        return level < beyond_any_device;
      },
      [&](std::size_t i) { level -= _run.tensors[i].size.best; });
  std::vector<phase_peak> peaks;
  peaks.reserve(highest.size());
  for (auto const& [during, bytes] : highest) peaks.push_back({during, bytes});
  return peaks;
}

std::vector<timeline::change> timeline::levels() const {
  std::vector<change> all;
  std::int64_t bytes = 0;
  for_each(
      [&](std::size_t i) {
        bytes += _run.tensors[i].size.best;
        all.push_back({_run.tensors[i].begin, bytes});
        return bytes < beyond_any_device;
      },
      [&](std::size_t i) {
        bytes -= _run.tensors[i].size.best;
        all.push_back({std::max(_run.tensors[i].end, all.back().at), bytes});
      });
  return all;
}

std::optional<std::int64_t> timeline::replay(whatif::tie_rule ties, std::int64_t limit,
                                             std::int64_t estimate::* size) const {
  whatif::caching_allocator allocator{
      _run.allocator, {{ties}, _run.private_arenas}, model::memory_store()};
  allocator.set_limit(limit);
  std::vector<whatif::block_id> blocks(_run.tensors.size(), whatif::no_block);
  std::optional<std::int64_t> most = 0;
  for_each(
      [&](std::size_t i) {
        whatif::request const wanted{_run.tensors[i].size.*size, _run.tensors[i].arena};
        if (wanted.size == 0) return true;
        auto block = allocator.allocate(wanted);
        if (block == whatif::no_block && allocator.release_oversize(wanted))
          block = allocator.allocate_fresh(wanted);
        if (block == whatif::no_block) {
          allocator.release_cache();
          block = allocator.allocate_fresh(wanted);
        }
        blocks[i] = block;
        most = block == whatif::no_block ? std::nullopt
                                         : std::optional{std::max(*most, allocator.reserved())};
        return most.has_value();
      },
      [&](std::size_t i) {
        if (blocks[i] != whatif::no_block) allocator.free(blocks[i]);
      });
  return most;
}

std::int64_t timeline::reserved() const {
  return replay(whatif::tie_rule::oldest_segment, beyond_any_device, &estimate::best)
      .value_or(beyond_any_device);
}

bool timeline::runs_within(std::int64_t limit, std::int64_t estimate::* size) const {
  limit = std::min(limit, beyond_any_device);
  return replay(whatif::tie_rule::oldest_segment, limit, size) &&
         (_run.knows_tie_rule || replay(whatif::tie_rule::lowest_address, limit, size));
}

}  // namespace memprof::questions::predict
