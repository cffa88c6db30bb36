#include "readers/snapshot/site_finder.hpp"

#include <string>

namespace memprof::readers::snapshot {
namespace {

/// The name between `scope` and the next `::`, if `function` starts with that scope.
std::string_view member_of(std::string_view function, std::string_view scope) {
  if (!function.starts_with(scope)) return {};
  function.remove_prefix(scope.size());
  auto const end = function.find_first_of(":(<");
  return end != std::string_view::npos && function[end] == ':' ? function.substr(0, end)
                                                               : std::string_view{};
}

std::string operator_in(std::string_view function) {
  if (auto const aten = member_of(function, "at::_ops::"); !aten.empty()) {
    return "aten::" + std::string{aten};
  }
  if (member_of(function, "torch::autograd::") == "AccumulateGrad") return "AccumulateGrad";
  auto const node = member_of(function, "torch::autograd::generated::");
  return std::string{node == "details" ? "" : node};
}

}  // namespace

model::string_id site_finder::operator_of(model::frame_id frame) {
  _operators.resize(_names.frames.size());
  auto& known = _operators[static_cast<std::size_t>(frame)];
  if (!known) known = _names.strings.intern(operator_in(_names.strings[_names.frames[frame].name]));
  return *known;
}

model::site_id site_finder::find(model::stack_id stack) {
  model::site site{.stack = stack};
  for (auto rest = stack; rest != model::stack_id::empty; rest = _names.stacks[rest].rest) {
    auto const op = operator_of(_names.stacks[rest].innermost);
    if (op == model::string_id::empty) continue;
    site.outer_op = op;
    if (site.op == model::string_id::empty) site.op = op;
  }
  _sites.resize(_names.stacks.size());
  return _sites[static_cast<std::size_t>(stack)] = _names.sites.intern(site);
}

}  // namespace memprof::readers::snapshot
