#include "analysis/labels.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace memprof::analysis {
namespace {

using model::string_id;

std::string or_unknown(std::string_view text) {
  return std::string{text.empty() ? unknown_label : text};
}

std::string shape_label(model::symbols const& names, model::tensor const& tensor) {
  if (tensor.shape == string_id::empty) return std::string{unknown_label};
  return fmt::format("{}{}", names.strings[tensor.type], names.strings[tensor.shape]);
}

}  // namespace

frame_owner site_namer::owner(model::frame const& frame) const {
  _owners.resize(_names->strings.size());
  auto& known = _owners[static_cast<std::size_t>(frame.file)];
  if (!known) known = owner_of(_names->strings[frame.file], _framework_paths);
  return *known;
}

site_namer::blame site_namer::find_blame(model::stack_id stack) const {
  blame found;
  for (; stack != model::stack_id::empty; stack = _names->stacks[stack].rest) {
    auto const frame = _names->frames[_names->stacks[stack].innermost];
    auto const whose = owner(frame);
    if (whose == frame_owner::user) return {frame, found.layer};
    if (whose != frame_owner::library) continue;
    if (!found.frame) found.frame = frame;
    // Whoever trains a library's model has one line of their own for all of it.
    auto const function = _names->strings[frame.name];
    if (!found.layer && (function == "forward" || function == "backward")) found.layer = frame;
  }
  return {found.layer ? found.layer : found.frame, std::nullopt};
}

std::string site_namer::describe(model::frame const& frame) const {
  auto const function = _names->strings[frame.name];
  auto const path = shown_path(_names->strings[frame.file]);
  if (path.empty()) return std::string{function};
  return frame.line == 0 ? fmt::format("{} {}", path, function)
                         : fmt::format("{}:{} {}", path, frame.line, function);
}

std::string site_namer::site(model::site_id id) const {
  auto const site = _names->sites[id];
  auto const [frame, layer] = find_blame(site.stack);
  if (frame) return describe(*frame) + (layer ? " > " + describe(*layer) : "");

  auto const& strings = _names->strings;
  std::string text{strings[site.op]};
  if (site.outer_op != string_id::empty && site.outer_op != site.op) {
    text = fmt::format("{} > {}", strings[site.outer_op], text);
  }
  if (site.scope != string_id::empty) {
    text.append(text.empty() ? "" : " in ").append(strings[site.scope]);
  }
  // Failing all that, even the framework's own line says more than nothing.
  for (auto rest = site.stack; text.empty() && rest != model::stack_id::empty;
       rest = _names->stacks[rest].rest) {
    auto const inner = _names->frames[_names->stacks[rest].innermost];
    if (owner(inner) == frame_owner::framework) text = describe(inner);
  }
  return or_unknown(text);
}

std::string site_namer::file(model::site_id id) const {
  auto const frame = find_blame(_names->sites[id].stack).frame;
  return or_unknown(frame ? _names->strings[frame->file] : "");
}

std::string site_namer::stack(model::site_id id) const {
  auto const site = _names->sites[id];
  std::string text{site.outer_op == string_id::empty ? _names->strings[site.op]
                                                     : ""};  // Else it is a frame.
  for (auto rest = site.stack; rest != model::stack_id::empty; rest = _names->stacks[rest].rest) {
    text.append(text.empty() ? "" : " < ")
        .append(describe(_names->frames[_names->stacks[rest].innermost]));
  }
  return or_unknown(text);
}

std::vector<model::frame> site_namer::frames(model::site_id id) const {
  auto const site = _names->sites[id];
  std::vector<model::frame> path;
  for (auto rest = site.stack; rest != model::stack_id::empty; rest = _names->stacks[rest].rest) {
    path.push_back(_names->frames[_names->stacks[rest].innermost]);
  }
  auto const lacks = [&](string_id name) {
    return name != string_id::empty && std::ranges::count(path, name, &model::frame::name) == 0;
  };
  if (lacks(site.scope)) path.push_back({.name = site.scope});
  std::ranges::reverse(path);
  if (lacks(site.op)) path.push_back({.name = site.op});
  return path;
}

grouper::grouper(site_namer const& namer, model::event_table const& table, grouping by,
                 model::column_store& store)
    : _namer{&namer}, _by{by}, _groups{store} {
  if (by != grouping::shape && by != grouping::step) return;
  _groups.resize(table.rows());
  for (std::size_t row = 0; row < table.rows(); ++row) {
    _groups[row] = by == grouping::step ? _steps.intern(table.step[row])
                                        : static_cast<model::site_id>(table.tensor[row]);
  }
}

std::string grouper::label_of_site(model::site_id site) const {
  if (_by == grouping::step) return "before the trace";
  return label(_by == grouping::shape ? 0 : site);
}

std::string grouper::label(model::site_id group) const {
  auto const& names = _namer->names();
  switch (_by) {
    case grouping::stack: return _namer->stack(group);
    case grouping::op: return or_unknown(names.strings[names.sites[group].op]);
    case grouping::file: return _namer->file(group);
    case grouping::shape: return shape_label(names, names.tensors[model::tensor_id{group}]);
    case grouping::step:
      return _steps[group] == model::no_step ? "outside any step"
                                             : fmt::format("step {}", _steps[group]);
    default: return _namer->site(group);
  }
}

}  // namespace memprof::analysis
