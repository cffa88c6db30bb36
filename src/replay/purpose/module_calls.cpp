#include "replay/purpose/module_calls.hpp"

#include <fmt/ranges.h>

#include <ranges>

#include "replay/sites/frame_cues.hpp"

namespace memprof::replay {

module_calls::module_calls(replayed_pool const& replayed)
    : _namer{*replayed.namer},
      _first{replayed.purpose().lives.born.data()},
      _calls{*replayed.store} {
  if (!replayed.pool->tracks_awaiting_free) return;
  auto const cues = _namer.cues();
  for (auto const& life : replayed.purpose().lives.born) {
    if (cues[life.site].does != work::forward || _levels.contains(life.site)) continue;
    for (auto const& each : levels_of(life.site)) _lines[each.name].insert(each.line);
  }
  for (auto const& life : replayed.purpose().lives.born) {
    auto const& site = cues[life.site];
    if (site.does == work::forward && site.suggests != hint::communication) {
      _calls.push_back(enter(life.site));
      continue;
    }
    if (site.does != work::aside && site.does != work::forward) _open.clear();
    _calls.push_back(0);
  }
}

std::vector<module_calls::level> const& module_calls::levels_of(model::site_id site) {
  auto const [entry, is_new] = _levels.try_emplace(site);
  if (!is_new) return entry->second;
  auto const& names = _namer.names();
  auto const base_name = [&](model::frame const& frame) {
    auto const path = _namer.name(frame.file);
    return path.substr(path.find_last_of("/\\") + 1);
  };
  std::string from;
  bool is_entering = false;
  for (auto const id : names.shown_frames(names.sites[site].stack) | std::views::reverse) {
    auto const frame = names.frames[id];
    auto const owner = _namer.owner(frame);
    auto const file = base_name(frame);
    if (calls_a_module(file, _namer.name(frame.name))) is_entering = true;
    if (owner == frame_owner::native || (owner == frame_owner::framework && file == "module.py"))
      continue;
    if (_namer.name(frame.name) == "forward" && (is_entering || entry->second.empty())) {
      // PyTorch's own layers are told by their file, such as `linear`.
      auto const kind =
          owner == frame_owner::framework || from.empty() ? file.substr(0, file.rfind('.')) : "";

      entry->second.push_back({_names.intern(fmt::format(
                                   "{}{}{}", from, from.empty() || kind.empty() ? "" : " ", kind)),
                               frame.line, owner == frame_owner::framework});
      is_entering = false;
      from.clear();
    }
    if (owner != frame_owner::framework && !is_entering)
      from = fmt::format("{}:{}", file, frame.line);
  }
  return entry->second;
}

std::size_t module_calls::calls_that_go_on(model::site_id site, std::span<level const> levels) {
  std::optional<std::size_t> of_one_line;
  std::size_t depth = 0;
  for (; depth < std::min(levels.size(), _open.size()); ++depth) {
    auto& open = _open[depth];
    auto const [name, line, is_built_in] = levels[depth];
    if (_records[open.id].name != name) break;
    if (line == open.first_line && line < open.line) return depth;
    if (depth > 0 && !is_built_in && site == open.first_site && open.has_moved_on &&
        _lines[name].size() == 1)
      of_one_line = depth;
    open.has_moved_on = open.has_moved_on || site != open.first_site;
    open.line = line;
  }
  return of_one_line.value_or(depth);
}

std::uint32_t module_calls::enter(model::site_id site) {
  std::span const levels{levels_of(site)};
  _open.resize(calls_that_go_on(site, levels));
  for (auto const [name, line, is_built_in] : levels.subspan(_open.size())) {
    call_record record{.name = name};
    if (!_open.empty()) record = {_open.back().id, name, _open.back().made[name]++};
    if (record.number == 1) _repeated.emplace(record.parent, name);
    _open.push_back({_records.intern(record), line, line, site});
  }
  return _open.empty() ? 0 : _open.back().id;
}

std::string module_calls::path_of(std::uint32_t call) const {
  std::vector<std::string> parts;
  for (; call != 0; call = _records[call].parent) {
    auto const [parent, name, number] = _records[call];
    parts.push_back(_repeated.contains({parent, name}) ? fmt::format("{}[{}]", _names[name], number)
                                                       : std::string{_names[name]});
  }
  return fmt::to_string(fmt::join(parts | std::views::reverse, "/"));
}

}  // namespace memprof::replay
