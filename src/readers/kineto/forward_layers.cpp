#include "readers/kineto/forward_layers.hpp"

#include <fmt/format.h>

#include "model/torch_names.hpp"

namespace memprof::readers::kineto {

void forward_layers::add_module(std::uint32_t thread, std::int64_t begin, std::int64_t end,
                                model::string_id name) {
  while (thread >= _modules.size()) _modules.emplace_back(_store);
  _modules[thread].push_back({begin, end, name});
}

void forward_layers::find_layers() {
  if (!has_modules()) return;
  auto const enter = [this](model::string_id outer, model::string_id span) {
    constexpr std::size_t longest = 1024;
    auto const path = _strings[outer];
    auto const name = _strings[span].substr(model::module_prefix.size());
    if (path.size() + name.size() > longest) return outer;
    return _strings.intern(fmt::format("{}{}{}", path, path.empty() ? "" : "/", name));
  };
  std::vector<span_sweep<model::string_id, model::string_id>> sweeps;
  sweeps.reserve(_modules.size());
  for (auto& spans : _modules) {
    sort_spans(spans);
    sweeps.emplace_back(spans);
  }
  model::stable_sort(_operators, {}, &numbered_operator::begin);
  for (auto& each : _operators) {
    if (each.thread < _modules.size()) each.layer = sweeps[each.thread].around(each.begin, enter);
  }
  model::stable_sort(_operators, {}, &numbered_operator::number);
}

model::string_id forward_layers::layer_of(std::int64_t number, std::int64_t node_begin) const {
  if (!has_modules()) return {};
  // An operator that makes no node leaves its number to the next, so the last one counts.
  auto const* const after = std::ranges::lower_bound(
      _operators, std::pair{number, node_begin}, {},
      [](numbered_operator const& each) { return std::pair{each.number, each.begin}; });
  return after != _operators.begin() && after[-1].number == number ? after[-1].layer
                                                                   : model::string_id::empty;
}

}  // namespace memprof::readers::kineto
