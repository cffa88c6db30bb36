#include "readers/xplane/module_finder.hpp"

#include <algorithm>
#include <charconv>

#include "model/sort.hpp"
#include "readers/hlo/fields.hpp"
#include "readers/xplane/schema.hpp"

namespace memprof::readers::xplane {

void add_modules(model::trace& target, std::span<plane const> metadata,
                 model::column_store& store) {
  std::vector<std::pair<std::string_view, std::string_view>> found;
  for (auto const& each : metadata) {
    auto const kind = std::ranges::find(each.stat_names, "Hlo Proto", &named_id::name);
    if (kind == each.stat_names.end()) continue;
    for (auto const& entry : each.event_names) {
      hlo::for_each(entry.metadata, key::metadata_stat, [&](std::string_view stat) {
        auto const id = static_cast<std::uint64_t>(hlo::number_of(stat, key::stat_id));
        if (id == kind->id) found.emplace_back(entry.name, hlo::bytes_of(stat, key::stat_bytes));
      });
    }
  }
  std::ranges::sort(found);
  for (auto const& [name, encoded] : found) {
    auto at = std::ranges::lower_bound(target.modules, name, {}, &model::compiled_module::name);
    if (at != target.modules.end() && at->name == name) continue;
    at = target.modules.insert(at, {std::string{name}, model::column<char>{store}});
    if (!encoded.empty()) at->encoded.append(encoded);
  }
}

module_finder::module_finder(model::trace& target, model::column_store& store)
    : _trace{target}, _launches{store} {
  for (std::uint32_t index = 0; auto const& module : _trace.modules) {
    _by_function[module.function()].push_back(index++);
  }
  for (auto const& [function, indices] : _by_function) {
    if (indices.size() == 1) continue;
    for (auto const index : indices) {
      std::string_view const name = _trace.modules[index].name;
      auto const digits = name.substr(std::min(name.size(), function.size() + 1));
      std::uint64_t id = 0;
      if (std::from_chars(digits.begin(), digits.end(), id).ec == std::errc{}) {
        _namesakes_by_id[static_cast<std::int64_t>(id)] = index;
      }
    }
  }
}

void module_finder::append(line_piece const& piece) {
  if (_trace.modules.empty()) return;
  for (auto const& event : piece.events) {
    if (event.role != event_role::module_run) continue;
    auto name = _trace.names.strings[_trace.names.frames[event.frame].name];
    name.remove_suffix(module_run_suffix.size());
    auto const known = _by_function.find(name);
    if (known == _by_function.end()) continue;
    _trace.module_runs.push_back(
        {piece.line, event.begin, event.end, known->second.front(), known->second.size() == 1});
  }
  for (auto const& [begin, program_id] : piece.launches) {
    if (auto const known = _namesakes_by_id.find(program_id); known != _namesakes_by_id.end()) {
      _launches.push_back({piece.line, begin, known->second});
    }
  }
}

void module_finder::finish() && {
  for (auto& each : _launches) each.time += _trace.threads[each.line].origin;
  model::stable_sort(_launches, {}, &sighting::time);
  for (auto& run : _trace.module_runs) {
    run.begin += _trace.threads[run.thread].origin;
    run.end += _trace.threads[run.thread].origin;
    if (run.is_certain) continue;
    auto const* const first = std::ranges::lower_bound(_launches, run.begin, {}, &sighting::time);
    run.is_certain =
        first != _launches.end() && first->time <= run.end &&
        _trace.modules[first->module].function() == _trace.modules[run.module].function();
    if (run.is_certain) run.module = first->module;
  }
  std::ranges::stable_sort(_trace.module_runs, {}, &model::module_run::begin);
}

}  // namespace memprof::readers::xplane
