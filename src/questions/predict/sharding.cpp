#include "questions/predict/changes.hpp"

namespace memprof::questions::predict {
namespace {

struct shares {
  std::int64_t layer = 0;
  std::int64_t root = 0;  ///< All that lies outside the layers.
};

/// A size that each layer has occurs at least as often as they do.
shares divide(size_counts const& sizes, layer_choice const& chosen) {
  std::int64_t in_layers = 0;
  for (auto const& [size, count] : sizes)
    in_layers += size * (count - count % chosen.smallest_group);
  return {in_layers / chosen.count, sizes.bytes() - in_layers};
}

/// The buffers of FSDP2. It gathers into a flat one on a stream of its own and copies out of that,
/// and it reduces through a flat one too. Each is kept until the next has been made.
class sharder {
 public:
  sharder(run& changed, shares parameters, shares gradients)
      : _run{changed}, _parameters{parameters}, _gradients{gradients} {
    _gathering = static_cast<whatif::arena_id>(changed.private_arenas.size());
    changed.private_arenas.push_back(false);
  }

  void add_pass(std::span<layer_call const> calls) {
    auto const forward = calls.front().forward;
    auto const backward =
        calls.back().backward ? calls.back().whole_backward : pass{forward.end, forward.end};
    auto const born = _run.born_in(backward);
    auto const done = born.empty() ? backward.end : born.back().begin + ticks_per_event / 2;
    add(forward.begin, done, _parameters.root);
    add(forward.begin, calls.front().born.front().begin, _parameters.root, _gathering);
    for (auto const& call : calls) {
      auto const end = call.born.back().begin + ticks_per_event;
      add(call.born.front().begin - 1, end, _parameters.layer);
      add(call.born.front().begin - 1, &call == &calls.back() ? forward.end : end,
          _parameters.layer, _gathering);
    }
    auto fetched = backward.begin;
    for (auto const& call : calls | std::views::reverse) {
      if (!call.backward) continue;
      auto const [begin, end, during] = *call.backward;
      add(std::exchange(fetched, begin), begin + 1, _parameters.layer, _gathering);
      add(begin, end, _parameters.layer);
      auto const* const next = &call == calls.data() ? nullptr : &call - 1;
      add(end, next && next->backward ? next->backward->end : done, _gradients.layer);
    }
    keep_whole_gradients(calls, born, done);
    add(done, done + 1, _gradients.root);
  }

  std::vector<tensor> tensors;

 private:
  void add(tick begin, tick end, std::int64_t size, whatif::arena_id arena = 0) {
    if (begin < end)
      tensors.push_back({.begin = begin,
                         .end = end,
                         .size = estimate::exactly(size).times(0.8, 1, 1.2),
                         .purpose = category::communication,
                         .arena = arena});
  }

  /// A gradient is whole until its layer's are reduced.
  void keep_whole_gradients(std::span<layer_call const> calls, std::span<tensor const> born,
                            tick done) {
    auto call = calls.rbegin();
    for (auto const& each : born) {
      if (each.purpose != category::gradients) continue;
      while (call != calls.rend() && (!call->backward || call->backward->end < each.begin)) ++call;
      auto& whole = tensors.emplace_back(each);
      whole.end = (call != calls.rend() && call->backward->begin <= each.begin ? call->backward->end
                                                                               : done) +
                  1;
    }
  }

  run const& _run;
  shares _parameters;
  shares _gradients;
  whatif::arena_id _gathering;
};

}  // namespace

void shard(run& changed, layer_choice const& chosen, std::int64_t ranks) {
  if (std::ranges::any_of(changed.tensors, [](tensor const& each) {
        return each.purpose == category::communication && each.born_in == phase::backward &&
               each.end != after_all;
      })) {
    throw usage_error{"the run already gathers or reduces layer by layer, as a sharded one does"};
  }
  auto const parameters = divide(changed.parameter_sizes(), chosen);
  if (parameters.layer == 0)
    throw usage_error{"--fully-shard needs a run whose parameters are known"};
  auto const step = std::ranges::find(changed.passes, phase::optimizer, &pass::during);
  auto const gradients = step == changed.passes.end()
                             ? parameters
                             : divide(changed.live_sizes(category::gradients, step->begin), chosen);

  sharder made{changed, parameters, gradients.layer + gradients.root > 0 ? gradients : parameters};
  auto const calls = find_calls(changed, chosen);
  for (auto rest = std::span{calls}; !rest.empty();) {
    auto const next = std::ranges::find(rest.subspan(1), 0, &layer_call::number);
    made.add_pass({rest.begin(), next});
    rest = {next, rest.end()};
  }
  std::erase_if(changed.tensors,
                [](tensor const& each) { return each.purpose == category::communication; });
  for (auto& each : changed.tensors) {
    if (each.is_state() || each.born_in == phase::optimizer ||
        (each.born_in == phase::set_up && each.purpose == category::temporaries &&
         each.end != after_all)) {
      each.size = each.size.times(1.0 / static_cast<double>(ranks));
    }
  }
  changed.add(made.tensors);
  changed.communicates = true;
  changed.tells_reserved = false;  // Its streams leave holes that this does not model.
  changed.margin += 0.05;
  changed.reserved_margin += 0.1;
  changed.caveats.emplace_back(
      "That takes each layer to be sharded before it reaches the device, and no stream to lag.");
}

}  // namespace memprof::questions::predict
