#include "questions/modules/plans.hpp"

#include <cctype>

#include "replay/blocks/block_lister.hpp"

namespace memprof::questions {

std::vector<module_plan> describe_plans(selected_trace const& selected, breakdown const& rows) {
  engine::query const wanted{
      .live_sets = {engine::moment::peak()}, .list_live_blocks = true, .partners = true};
  std::vector<module_plan> plans;
  for (auto const& replayed : replay_pools(selected, wanted, rows)) {
    if (!replayed.pool->plan) continue;
    auto const& totals = *replayed.pool->plan;
    auto const& live = replayed.answer.live_sets.front();
    auto& plan = plans.emplace_back();
    plan.name = totals.module;
    plan.memory_space = totals.space;
    plan.peak_bytes = replayed.bytes(replayed.answer.peak.level);
    plan.total_bytes = totals.total;
    plan.argument_bytes = totals.arguments;
    plan.output_bytes = totals.outputs;
    plan.aliased_bytes = totals.aliased;
    plan.temporary_bytes = totals.temporaries;
    plan.constant_bytes = totals.constants;
    plan.thread_local_bytes = totals.thread_locals;
    plan.fragmentation_bytes =
        std::max<std::int64_t>(0, totals.total - totals.thread_locals - plan.peak_bytes);
    plan.at_peak = replayed.breakdown(live, rows.top);
    plan.arguments = sum_arguments(replayed);

    block_lister lister{replayed};
    lifetimes lives{selected.store};
    for (auto const begin : live.blocks) {
      auto const row = replayed.row(begin);
      plan.padding_bytes += replayed.table().size[row] - replayed.table().requested[row];
      lives.push_back(lister.begun_at(begin));
    }
    plan.buffers = lister.list(std::move(lives), blocks_options::order::size, rows.top);
  }
  std::ranges::stable_sort(plans, std::greater{}, &module_plan::peak_bytes);
  return plans;
}

std::vector<located<module_plan>> all_plans(result<module_plan> const& answer) {
  auto plans = all_pools(answer);
  std::ranges::stable_sort(plans, std::greater{}, [](auto each) { return each.pool->peak_bytes; });
  return plans;
}

}  // namespace memprof::questions
