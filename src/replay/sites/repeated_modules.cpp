#include "replay/sites/repeated_modules.hpp"

#include <fmt/format.h>

#include <map>
#include <set>

#include "model/torch_names.hpp"

namespace memprof::replay {

repeated_modules::repeated_modules(model::symbols const& names) : _names{&names} {
  std::vector<model::string_id> classes(names.frames.size());
  for (std::uint32_t id = 1; id < names.frames.size(); ++id) {
    auto const name = names.strings[names.frames[model::frame_id{id}].name];
    if (name.starts_with(model::module_prefix))
      classes[id] = _folded.intern(name.substr(0, name.rfind('_')));
  }
  if (_folded.size() == 1) return;

  // Stacks that differ only in the numbers of their modules have one pattern.
  model::record_table<std::array<std::uint32_t, 3>, std::uint32_t> patterns;
  std::vector<std::uint32_t> pattern_of(names.stacks.size());
  std::map<std::uint32_t, std::vector<model::stack_id>> calls;
  for (std::uint32_t id = 1; id < names.stacks.size(); ++id) {
    auto const [frame, rest] = names.stacks[model::stack_id{id}];
    auto const of_class = static_cast<std::uint32_t>(classes[static_cast<std::size_t>(frame)]);
    pattern_of[id] = patterns.intern({pattern_of[static_cast<std::size_t>(rest)], of_class,
                                      of_class == 0 ? static_cast<std::uint32_t>(frame) : 0});
    if (of_class != 0) calls[pattern_of[id]].push_back(model::stack_id{id});
  }
  for (auto const& [pattern, stacks] : calls) {
    std::set<model::frame_id> modules;
    for (auto const stack : stacks) modules.insert(names.stacks[stack].innermost);
    if (modules.size() < 2) continue;
    auto const name = _folded.intern(
        fmt::format("{} (x{})", _folded[model::string_id{patterns[pattern][1]}], modules.size()));
    for (auto const stack : stacks) _by_stack.emplace(stack, name);
  }
}

model::frame repeated_modules::innermost(model::stack_id stack) const {
  auto frame = _names->frames[_names->stacks[stack].innermost];
  if (auto const folded = _by_stack.find(stack); folded != _by_stack.end()) {
    frame.name =
        model::string_id{_names->strings.size() + static_cast<std::uint32_t>(folded->second)};
  }
  return frame;
}

}  // namespace memprof::replay
