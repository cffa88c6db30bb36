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

}  // namespace

model::site_id site_finder::find(model::stack_id stack) {
  model::site site{.stack = stack};
  for (auto rest = stack; rest != model::stack_id::empty; rest = _names.stacks[rest].rest) {
    auto const function = _names.strings[_names.frames[_names.stacks[rest].innermost].name];
    std::string op{member_of(function, "torch::autograd::generated::")};
    if (auto const aten = member_of(function, "at::_ops::"); !aten.empty()) {
      op = "aten::" + std::string{aten};
    }
    if (member_of(function, "torch::autograd::") == "AccumulateGrad") op = "AccumulateGrad";
    if (op.empty() || op == "details") continue;
    site.outer_op = _names.strings.intern(op);
    if (site.op == model::string_id::empty) site.op = site.outer_op;
  }
  return _names.sites.intern(site);
}

}  // namespace memprof::readers::snapshot
