#include "analysis/labels.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <vector>

namespace memprof::analysis {
namespace {

using model::string_id;

std::string or_unknown(std::string_view text) {
  return std::string{text.empty() ? unknown_label : text};
}

/// Innermost first.
std::vector<model::frame> frames_of(model::symbols const& names, model::stack_id stack) {
  std::vector<model::frame> frames;
  for (; stack != model::stack_id::empty; stack = names.stacks[stack].rest) {
    frames.push_back(names.frames[names.stacks[stack].innermost]);
  }
  return frames;
}

std::string stack_label(model::symbols const& names, model::site const& site) {
  std::string text{names.strings[site.op]};
  for (auto const& frame : frames_of(names, site.stack)) {
    text.append(text.empty() ? "" : " < ").append(names.strings[frame.name]);
  }
  return or_unknown(text);
}

std::string file_label(model::symbols const& names, model::site const& site) {
  auto const frames = frames_of(names, site.stack);
  auto const found =
      std::ranges::find_if(frames, [](auto const& f) { return f.file != string_id::empty; });
  return or_unknown(found == frames.end() ? "" : names.strings[found->file]);
}

std::string shape_label(model::symbols const& names, model::tensor const& tensor) {
  if (tensor.shape == string_id::empty) return std::string{unknown_label};
  return fmt::format("{}{}", names.strings[tensor.type], names.strings[tensor.shape]);
}

}  // namespace

std::string site_label(model::symbols const& names, model::site_id id) {
  auto const site = names.sites[id];
  auto const op = names.strings[site.op];
  auto const scope = names.strings[site.scope];
  if (op.empty()) return or_unknown(scope);
  return scope.empty() ? std::string{op} : fmt::format("{} in {}", op, scope);
}

grouper::grouper(model::symbols const& names, model::event_table const& table, grouping by)
    : _names{&names}, _by{by} {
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
  auto const& names = *_names;
  switch (_by) {
    case grouping::stack: return stack_label(names, names.sites[group]);
    case grouping::op: return or_unknown(names.strings[names.sites[group].op]);
    case grouping::file: return file_label(names, names.sites[group]);
    case grouping::shape: return shape_label(names, names.tensors[model::tensor_id{group}]);
    case grouping::step:
      return _steps[group] == model::no_step ? "outside any step"
                                             : fmt::format("step {}", _steps[group]);
    default: return site_label(names, group);
  }
}

}  // namespace memprof::analysis
