#include "questions/predict/run.hpp"

namespace memprof::questions::predict {

size_counts run::live_sizes(category what, tick at) const {
  size_counts sizes;
  for (auto const& each : tensors) {
    if (each.begin > at) break;
    if (each.purpose == what && each.is_live(at)) sizes.add(each.size.best);
  }
  return sizes;
}

size_counts run::parameter_sizes() const {
  auto const first = std::ranges::find(passes, phase::backward, &pass::during);
  return live_sizes(category::parameters,
                    first != passes.end() ? first->begin : tensors.back().begin);
}

void run::add(std::span<tensor const> more) {
  auto const fresh = tensors.insert(tensors.end(), more.begin(), more.end());
  std::ranges::stable_sort(fresh, tensors.end(), {}, &tensor::begin);
  std::ranges::inplace_merge(tensors, fresh, {}, &tensor::begin);
}

}  // namespace memprof::questions::predict
