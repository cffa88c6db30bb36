#include "questions/predict/remedies.hpp"

#include "questions/predict/changes.hpp"
#include "questions/predict/layer_calls.hpp"
#include "questions/predict/prediction.hpp"

namespace memprof::questions::predict {
namespace {

/// From the least intrusive to the most: the first keep the result, and the last changes the
/// training.
enum class lever : std::uint8_t {
  allocator,
  fused_optimizer,
  accumulate,
  recompute,
  autocast,
  fully_shard,
  optimizer
};

constexpr auto names_of(lever /*unused*/) {
  return name_list("allocator", "fused_optimizer", "accumulate", "recompute", "autocast",
                   "fully_shard", "optimizer");
}

constexpr std::string_view expandable = "expandable_segments:True";

class remedy_search {
 public:
  remedy_search(run const& recorded, std::optional<std::int64_t> capacity,
                advise_options const& options)
      : _run{recorded},
        _capacity{capacity},
        _options{options},
        _layers{choose_layers(recorded, "all")} {}

  std::vector<remedy> find() && {
    using enum lever;
    for (auto const each :
         {allocator, fused_optimizer, accumulate, recompute, autocast, fully_shard, optimizer})
      try_together({each});
    std::vector<std::vector<lever>> const several{
        {fused_optimizer, accumulate}, {fused_optimizer, recompute},
        {accumulate, recompute},       {fused_optimizer, accumulate, recompute},
        {recompute, fully_shard},      {accumulate, recompute, fully_shard}};
    for (auto const& levers : several) {
      auto const has_a_part_that_fits = [&](trial const& known) {
        auto const helps =
            _run.is_lower_bound ? known.found.fits != false : known.found.fits == true;
        return helps && std::ranges::includes(levers, known.levers);
      };
      if (std::ranges::none_of(_trials, has_a_part_that_fits)) try_together(levers);
    }
    std::ranges::stable_sort(_trials, {}, [](trial const& each) {
      bool const fails = each.found.fits == false;
      return std::tuple{
          each.found.fits != true, fails,
          fails ? each.found.low_bytes : static_cast<std::int64_t>(each.levers.back())};
    });
    std::vector<remedy> all;
    all.reserve(_trials.size());
    for (auto& each : _trials) all.push_back(std::move(each.found));
    return all;
  }

 private:
  struct trial {
    std::vector<lever> levers;
    remedy found;
  };

  /// The strengths of a lever, mildest first; none if it does not apply.
  std::vector<std::int64_t> strengths_of(lever which) const {
    auto const once_if = [](bool applies) {
      return applies ? std::vector<std::int64_t>{1} : std::vector<std::int64_t>{};
    };

    std::vector<std::int64_t> all;
    switch (which) {
      case lever::allocator: return once_if(_run.is_cached() && !_run.allocator.expandable);
      case lever::fused_optimizer: return once_if(_run.uses_adam() && has_step_temporaries());
      case lever::autocast: return once_if(true);
      case lever::optimizer: return once_if(_run.optimizer_name != "SGD");
      case lever::accumulate:
        for (std::int64_t parts = 2;
             parts <= std::min<std::int64_t>(_options.batch.value_or(8), 1024); ++parts) {
          if (_options.batch.value_or(8) % parts == 0) all.push_back(parts);
        }
        break;
      case lever::recompute:
        for (std::int64_t layers = 1; layers <= _layers.count; ++layers) all.push_back(layers);
        break;
      case lever::fully_shard:
        if (_layers.count == 0 || !_run.is_cached()) break;
        return _run.world_size > 1 ? std::vector{*_run.world_size}
                                   : std::vector<std::int64_t>{2, 4, 8};
    }
    return all;
  }

  bool has_step_temporaries() const {
    return std::ranges::any_of(_run.tensors, [](tensor const& each) {
      return each.is_step_temporary() && each.size.best > caching::largest_small_block / 16;
    });
  }

  void pull(run_changes& changes, lever which, std::int64_t strength) const {
    switch (which) {
      case lever::allocator: changes.allocator = expandable; break;
      case lever::fused_optimizer: changes.optimizer = optimizer_kind::adamw_fused; break;
      case lever::accumulate: changes.micro_batches = strength; break;
      case lever::autocast: changes.autocast = true; break;
      case lever::fully_shard: changes.shards = strength; break;
      case lever::optimizer: changes.optimizer = optimizer_kind::sgd_momentum; break;
      case lever::recompute:
        changes.recompute = "all";
        changes.recomputed_layers = strength == _layers.count ? 0 : strength;
    }
  }

  std::int64_t limit_for(run const& changed) const {
    return room_for(changed, _capacity, _options.headroom_bytes).limit.value();
  }

  bool surely_fits(run_changes const& changes) const {
    auto const changed = with_changes(_run, changes);
    return fits(changed, limit_for(changed)) == true;
  }

  /// With each at its strongest first. If that fits, each is eased as far as it still does.
  void try_together(std::vector<lever> const& levers) try {
    run_changes changes;
    for (auto const each : levers) {
      auto const strengths = strengths_of(each);
      if (strengths.empty()) return;
      pull(changes, each, strengths.back());
    }
    bool is_sure = surely_fits(changes);
    if (!is_sure && changes.allocator.empty() && !strengths_of(lever::allocator).empty()) {
      changes.allocator = expandable;
      is_sure = surely_fits(changes);
      if (!is_sure) changes.allocator.clear();
    }
    for (auto const each : levers | std::views::reverse) {
      if (is_sure) ease(changes, each);
    }
    _trials.push_back({levers, remedy_of(changes, levers)});
  } catch (usage_error const&) {
    return;  // This run does not allow that change.
  }

  /// Whatever it settles on has been seen to fit, though fitting is not quite monotonic.
  void ease(run_changes& changes, lever which) const {
    auto const strengths = strengths_of(which);
    for (std::size_t low = 0, high = strengths.size() - 1; low < high;) {
      auto const middle = (low + high) / 2;
      auto milder = changes;
      pull(milder, which, strengths[middle]);
      if (surely_fits(milder)) {
        changes = milder;
        high = middle;
      } else {
        low = middle + 1;
      }
    }
  }

  remedy remedy_of(run_changes const& changes, std::span<lever const> levers) const {
    auto const changed = with_changes(_run, changes);
    remedy made{need_of(changed, limit_for(changed)), {},     {}, changes.allocator,
                {"predict", _run.origin.path},        changes};
    std::vector all(levers.begin(), levers.end());
    if (!changes.allocator.empty() && all.front() != lever::allocator)
      all.push_back(lever::allocator);
    for (auto const each : all) {
      if (made.kind.empty() || each != lever::allocator)
        made.kind.append(made.kind.empty() ? "" : "+").append(name_of(each));
      made.text.append(made.text.empty() ? "" : " ").append(instruction(each, changes));
      std::ranges::copy(flags_of(each, changes), std::back_inserter(made.command));
    }
    return made;
  }

  std::string instruction(lever which, run_changes const& changes) const {
    switch (which) {
      case lever::allocator: return fmt::format("Set PYTORCH_CUDA_ALLOC_CONF={}.", expandable);
      case lever::fused_optimizer:
        return fmt::format("Write torch.optim.{}(..., fused=True).", _run.optimizer_name);
      case lever::accumulate:
        return fmt::format(
            "Split each batch into {0}{1}, and call (loss / {0}).backward() on each part before "
            "the step.",
            changes.micro_batches,
            _options.batch ? fmt::format(" of {}", *_options.batch / changes.micro_batches) : "");
      case lever::recompute:
        return fmt::format(
            "Recompute {} {} layers ({}): torch.utils.checkpoint.checkpoint(layer, x, "
            "use_reentrant=False).",
            changes.recomputed_layers > 0
                ? fmt::format("the first {} of the", changes.recomputed_layers)
                : "all",
            _layers.count, for_terminal(_layers.name));
      case lever::autocast:
        return "Run the forward pass under torch.autocast(\"cuda\", torch.bfloat16).";
      case lever::fully_shard:
        return fmt::format(
            "Shard over {} GPUs: call torch.distributed.fsdp.fully_shard on each layer, and then "
            "on the model.",
            changes.shards);
      case lever::optimizer: break;
    }
    return "Train with torch.optim.SGD(..., momentum=0.9), which learns differently.";
  }

  static std::vector<std::string> flags_of(lever which, run_changes const& changes) {
    switch (which) {
      case lever::allocator: return {"--allocator", changes.allocator};
      case lever::fused_optimizer: return {"--optimizer", "adamw-fused"};
      case lever::accumulate: return {"--accumulate", std::to_string(changes.micro_batches)};
      case lever::recompute:
        if (changes.recomputed_layers == 0) return {"--recompute", "all"};
        return {"--recompute", "all", "--layers", std::to_string(changes.recomputed_layers)};
      case lever::autocast: return {"--autocast", "bf16"};
      case lever::fully_shard: return {"--fully-shard", std::to_string(changes.shards)};
      case lever::optimizer: break;
    }
    return {"--optimizer", "sgd-momentum"};
  }

  run const& _run;
  std::optional<std::int64_t> _capacity;
  advise_options const& _options;
  layer_choice _layers;
  std::vector<trial> _trials;
};

}  // namespace

advise_result advise_on(run& recorded, std::optional<std::int64_t> capacity,
                        advise_options const& options) {
  advise_result answer;
  auto const given = room_for(recorded, capacity, options.headroom_bytes);
  if (!given.limit) return answer;
  answer.pools.push_back(describe(recorded, {}, given));
  if (answer.pools.front().fits == true) return answer;
  shorten(recorded, true);
  answer.remedies = remedy_search{recorded, capacity, options}.find();
  return answer;
}

}  // namespace memprof::questions::predict
