#include "questions/predict/changes.hpp"

namespace memprof::questions::predict {
namespace {

double likely_factor(tensor const& each, bool has_wide_stream) {
  switch (each.width) {
    case operator_width::halved:
    case operator_width::norm: return 0.5;  // What is kept is the next layer's cast of its result.
    case operator_width::softmax: return 1.25;
    case operator_width::loss: return 1;
    case operator_width::unknown: break;
  }
  return has_wide_stream ? 0.85 : 0.5;
}

}  // namespace

void use_autocast(run& changed) {
  if (changed.uses_autocast) throw usage_error{"the run already uses autocast"};
  auto const parameters = changed.parameter_sizes();
  if (parameters.bytes() == 0)
    throw usage_error{"--autocast needs a run whose parameters are known"};
  // Norms keep the residual stream in 32 bits. A network without them is halved throughout.
  bool const has_norms =
      std::ranges::count(changed.tensors, operator_width::norm, &tensor::width) > 0;
  bool const is_narrow = !has_norms && std::ranges::count(changed.tensors, operator_width::softmax,
                                                          &tensor::width) == 0;
  for (auto& each : changed.tensors) {
    if (each.role < batch_role::probably_grows || each.purpose == category::inputs) continue;
    each.size = each.size.times(
        0.5, likely_factor(each, !is_narrow),
        each.width == operator_width::softmax || each.width == operator_width::loss ? 1.5 : 1);
  }

  std::vector<tensor> copies;
  auto const all = estimate::exactly(parameters.bytes());
  for (auto each = changed.passes.begin(); each != changed.passes.end(); ++each) {
    if (each->during != phase::forward && each->during != phase::evaluation) continue;
    // The backward pass frees them layer by layer. Embeddings get none.
    constexpr int parts = 16;
    auto const next = each + 1 != changed.passes.end() && each[1].during == phase::backward
                          ? each[1]
                          : pass{each->end - 1, each->end - 1};
    for (int part = 0; part < parts; ++part) {
      copies.push_back({.begin = each->begin + (each->end - each->begin) / parts * part,
                        .end = next.end - 1 - (next.end - next.begin) / (parts + 1) * (part + 1),
                        .size = all.times(0.1 / parts, 0.42 / parts, 0.5 / parts),
                        .purpose = category::activations,
                        .born_in = each->during,
                        .is_weight_copy = true});
    }
  }
  std::erase_if(copies, [](tensor const& each) { return each.end <= each.begin; });
  changed.add(copies);
  changed.margin += 0.02;
  changed.reserved_margin += 0.04;
  changed.caveats.emplace_back(
      "Which tensors autocast halves is a guess, so go by the range. It can raise a peak, since "
      "each weight gains a copy.");
}

}  // namespace memprof::questions::predict
