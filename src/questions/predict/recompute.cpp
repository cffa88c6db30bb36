#include "questions/predict/changes.hpp"

namespace memprof::questions::predict {
namespace {

bool is_saved(tensor const& each, layer_call const& call) {
  return each.purpose == category::activations && &each != call.output &&
         (!call.backward || each.end <= call.backward->end);
}

/// It makes the same allocations in the same order, but stops once it has all that was saved.
void add_second_run(layer_call const& call, std::vector<tensor>& again) {
  auto const last = std::ranges::find_if(call.born | std::views::reverse, [&](tensor const& each) {
                      return is_saved(each, call);
                    }).base();
  std::span const repeated{call.born.begin(), last};
  if (repeated.empty()) return;
  auto const moved = [&](tick time) {
    auto const offset =
        (std::min(time, repeated.back().begin + ticks_per_event) - repeated.front().begin) /
        ticks_per_event;
    return call.backward->begin + std::min(offset, ticks_per_event / 2);
  };
  for (auto const& each : repeated) {
    if (&each == call.output || (each.end == after_all && !is_saved(each, call))) continue;
    auto& copy = again.emplace_back(each);
    copy.born_in = phase::backward;
    copy.layer = {};
    copy.begin = moved(each.begin);
    copy.end = std::max(is_saved(each, call) ? each.end : moved(each.end), copy.begin + 1);
  }
}

}  // namespace

void recompute(run& changed, layer_choice const& chosen, std::int64_t most) {
  std::vector<tensor> again;
  auto calls = find_calls(changed, chosen);
  std::erase_if(calls, [most](layer_call const& call) { return most > 0 && call.number >= most; });
  for (auto const& call : calls) {
    if (call.backward) add_second_run(call, again);
    // A tensor really goes after its last use, but nothing shows when that is.
    auto const returns = call.born.back().begin + ticks_per_event / 2;
    for (auto& each : call.born) {
      // Libraries turn the cache off when they recompute.
      if (each.purpose == category::kv_cache) each.size.low = 0;
      if (!is_saved(each, call)) continue;
      // Autocast keeps its copies of the weights until the forward pass is over.
      each.end = std::min(each.end, each.is_weight_copy ? call.forward.end - 1 : returns);

      each.purpose = category::temporaries;
    }
  }
  for (auto const& call : calls) {
    if (!call.input || !call.backward) continue;
    call.input->end = std::max(call.input->end, call.backward->end);
    if (call.input->purpose == category::temporaries) call.input->purpose = category::activations;
  }
  changed.add(again);
  changed.margin += 0.03;
  changed.reserved_margin += 0.04;
}

}  // namespace memprof::questions::predict
