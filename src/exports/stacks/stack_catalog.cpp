#include "exports/stacks/stack_catalog.hpp"

#include "replay/moments.hpp"

namespace memprof::exports {

using namespace replay;

namespace {

/// Such frames end every C++ stack of a snapshot, and would be blamed for all of its bytes.
bool is_of_the_recorder(std::string_view function) {
  constexpr std::array marks{"torch::unwind::", "torch::CapturedTraceback::", "gather_with_cpp",
                             "CUDACachingAllocator::"};
  auto const name = function.substr(0, function.rfind('('));
  return std::ranges::any_of(
      marks, [name](auto mark) { return name.find(mark) != std::string_view::npos; });
}

}  // namespace

held_stack stack_catalog::keep(live_stack const& live, site_namer const& namer) {
  held_stack kept{.site = _names.strings.intern(live.held.site),
                  .bytes = live.held.bytes,
                  .blocks = live.held.blocks.value_or(0)};
  for (auto const& frame : live.frames) {
    if (is_of_the_recorder(namer.name(frame.name))) continue;
    kept.stack =
        _names.push(kept.stack, {_names.strings.intern(namer.name(frame.name)),
                                 _names.strings.intern(namer.name(frame.file)), frame.line});
  }
  if (kept.stack == model::stack_id::empty) kept.stack = _names.push({}, {.name = kept.site});
  return kept;
}

std::vector<pool_stacks> stack_catalog::add(selected_trace const& selected,
                                            live_options const& options) {
  std::vector<pool_stacks> pools;
  for_each_moment(selected, options, [&](selected_trace const& some, engine::moment when) {
    for (auto const& replayed : replay_pools(some, {.live_sets = {when}})) {
      auto const found = stacks_of(replayed, replayed.answer.live_sets.front());
      auto& pool = pools.emplace_back();
      pool.name = replayed.pool->name;
      std::scoped_lock const lock{_adding};
      for (auto const& live : found) pool.stacks.push_back(keep(live, selected.namer));
    }
  });
  return pools;
}

}  // namespace memprof::exports
