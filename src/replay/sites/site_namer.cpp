#include "replay/sites/site_namer.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "replay/sites/jax_names.hpp"

namespace memprof::replay {
namespace {

using model::string_id;

/// Both ends, around a hash that keeps different names apart.
std::string cut(std::string_view name) {
  constexpr std::size_t kept = 100;
  auto const character_at = [name](std::size_t at) {
    for (int back = 0; back < 3 && (name[at] & 0xC0) == 0x80; ++back) --at;
    return at;
  };
  return fmt::format("{}...{:016x}...{}", name.substr(0, character_at(kept)),
                     XXH3_64bits(name.data(), name.size()),
                     name.substr(character_at(name.size() - kept)));
}

}  // namespace

std::int64_t count_deep_stacks(model::symbols const& names) {
  auto const depths =
      names.fold_stacks<std::uint32_t>([](auto outer, auto /*frame*/) { return outer + 1; });
  std::int64_t deep = 0;
  for (model::site_id id = 0; id < names.sites.size(); ++id) {
    deep +=
        depths[static_cast<std::size_t>(names.sites[id].stack)] > model::most_shown_frames ? 1 : 0;
  }
  return deep;
}

std::string_view site_namer::name(string_id id) const {
  constexpr std::size_t longest = 4096;
  auto const whole = static_cast<std::uint32_t>(id) < _names->strings.size() ? _names->strings[id]
                                                                             : _repeats->name(id);
  if (whole.size() <= longest) return whole;
  auto const [known, is_new] = _cut_names.try_emplace(id);
  if (is_new) known->second = cut(whole);
  return known->second;
}

std::string_view site_namer::path(string_id file) const { return shown_path(name(file)); }

frame_owner site_namer::owner(model::frame const& frame) const {
  _owners.resize(_names->strings.size());
  auto& known = _owners[static_cast<std::size_t>(frame.file)];
  if (!known) known = owner_of(_names->strings[frame.file], _framework_paths);
  return *known;
}

bool site_namer::is_activity(model::frame const& frame) const {
  return replay::is_activity(_names->strings[frame.file], _names->strings[frame.name]);
}

site_namer::blame site_namer::find_blame(model::stack_id stack) const {
  blame found;
  std::vector<model::stack_id> walked;
  for (; stack != model::stack_id::empty; stack = _names->stacks[stack].rest) {
    if (auto const known = _blames.find(stack); known != _blames.end()) {
      found = known->second;
      break;
    }
    auto const frame = _names->stacks[stack].innermost;
    if (owner(_names->frames[frame]) == frame_owner::user) {
      found.user = frame;
      break;
    }
    walked.push_back(stack);
  }
  constexpr std::size_t between_remembered = 128;
  for (auto depth = walked.size(); depth-- > 0;) {
    auto const id = _names->stacks[walked[depth]].innermost;
    auto const frame = _names->frames[id];
    if (owner(frame) == frame_owner::framework) found.framework = id;
    if (owner(frame) == frame_owner::library) {
      found.library = id;
      // Whoever trains a library's model has one line of their own for all of it.
      auto const function = _names->strings[frame.name];
      if (function == "forward" || function == "backward") found.called = found.layer = id;
    } else if (is_activity(frame)) {
      // An optimizer's annotation says more than the `step` inside it, and a collective's more than
      // its kernel.
      bool const is_inside_one =
          found.called && found.called != found.layer &&
          !is_backward_node(_names->strings[_names->frames[*found.called].name]);
      if (!is_inside_one) found.called = id;
    }
    if ((walked.size() - depth) % between_remembered == 0) _blames.emplace(walked[depth], found);
  }
  return found;
}

std::string site_namer::describe(model::frame const& frame) const {
  auto const function = name(frame.name);
  auto const file = path(frame.file);
  if (file.empty()) return std::string{function};
  return frame.line == 0 ? fmt::format("{} {}", file, function)
                         : fmt::format("{}:{} {}", file, frame.line, function);
}

std::string site_namer::site(model::site_id id) const {
  auto const site = _names->sites[id];
  auto const blamed = find_blame(site.stack);
  if (auto const frame = blamed.chosen()) {
    auto const text = describe(_names->frames[*frame]);
    if (blamed.called && blamed.called != frame)
      return text + " > " + describe(_names->frames[*blamed.called]);
    bool const is_backward = !blamed.called && is_backward_node(name(site.outer_op));
    return is_backward ? fmt::format("{} > {}", text, name(site.outer_op)) : text;
  }

  std::string text{is_argument(*_names, site) ? root_of_argument(name(site.op)) : name(site.op)};
  if (site.outer_op != string_id::empty && site.outer_op != site.op) {
    text = fmt::format("{} > {}", name(site.outer_op), text);
  }
  if (site.scope != string_id::empty) {
    text.append(text.empty() ? "" : " in ").append(name(site.scope));
  }
  // Failing all that, even the framework's own line says more than nothing.
  if (text.empty() && blamed.framework) text = describe(_names->frames[*blamed.framework]);
  return or_unknown(text);
}

bool site_namer::blames_code(model::site_id id) const {
  auto const site = _names->sites[id];
  auto const blamed = find_blame(site.stack);
  bool const has_name = site.op != string_id::empty || site.outer_op != string_id::empty ||
                        site.scope != string_id::empty;
  return blamed.chosen() || (blamed.framework && !has_name);
}

std::string site_namer::file(model::site_id id) const {
  auto const frame = find_blame(_names->sites[id].stack).chosen();
  return or_unknown(frame ? name(_names->frames[*frame].file) : "");
}

std::vector<model::frame> site_namer::fold(model::stack_id stack) const {
  if (!_repeats) _repeats.emplace(*_names);
  std::vector<model::frame> frames;
  for (; stack != model::stack_id::empty && frames.size() < model::most_shown_frames;
       stack = _names->stacks[stack].rest) {
    frames.push_back(_repeats->innermost(stack));
  }
  return frames;
}

std::string site_namer::stack(model::site_id id) const {
  auto const site = _names->sites[id];
  std::string text{site.outer_op == string_id::empty ? name(site.op) : ""};  // Else it is a frame.
  for (auto const& frame : fold(site.stack)) {
    text.append(text.empty() ? "" : " < ").append(describe(frame));
  }
  return or_unknown(text);
}

std::vector<model::frame> site_namer::frames(model::site_id id) const {
  std::vector<model::frame> path;
  for (auto const frame : _names->shown_frames(_names->sites[id].stack))
    path.push_back(_names->frames[frame]);
  return path_to(_names->sites[id], std::move(path));
}

std::vector<model::frame> site_namer::folded_frames(model::site_id id) const {
  return path_to(_names->sites[id], fold(_names->sites[id].stack));
}

std::vector<model::frame> site_namer::path_to(model::site site, std::vector<model::frame> path) {
  auto const lacks = [&](string_id name) {
    return name != string_id::empty && std::ranges::count(path, name, &model::frame::name) == 0;
  };
  if (lacks(site.scope)) path.push_back({.name = site.scope});
  std::ranges::reverse(path);
  if (lacks(site.op)) path.push_back({.name = site.op});
  return path;
}

}  // namespace memprof::replay
