#include "analysis/modules.hpp"

#include <algorithm>
#include <cctype>

#include "analysis/block_lister.hpp"

namespace memprof::analysis {
namespace {

/// JAX replaces or drops other characters when it names a module after a function.
std::string letters_of(std::string_view name) {
  std::string letters{name};
  std::erase_if(letters, [](unsigned char c) { return std::isalnum(c) == 0; });
  return letters;
}

/// The `f` of a scope like `PjitFunction(f)`; empty for any other scope.
std::string_view jitted_function(std::string_view scope) {
  constexpr std::string_view mark = "Function(";
  auto const at = scope.find(mark);
  return at == std::string_view::npos ? std::string_view{} : scope.substr(at + mark.size());
}

bool is_compiled_from(model::compiled_module const& module, std::string_view function) {
  auto const name = letters_of(module.function());
  return name == "jit" + letters_of(function) || name == "pmap" + letters_of(function);
}

/// The runtime allocates a module's outputs and temporaries in this span, just before it launches.
bool prepares_a_launch(model::symbols const& names, model::stack_id stack) {
  for (; stack != model::stack_id::empty; stack = names.stacks[stack].rest) {
    auto const span = names.frames[names.stacks[stack].innermost];
    if (names.strings[span.name] == "Build buffer allocations") return true;
  }
  return false;
}

std::vector<std::string> names_where(model::trace const& trace, auto wanted) {
  std::vector<std::string> names;
  for (auto const& module : trace.modules) {
    if (wanted(module)) names.push_back(module.name);
  }
  return names;
}

}  // namespace

std::vector<std::string> modules_behind(model::trace const& trace, model::event_table const& table,
                                        std::size_t row) {
  if (trace.modules.empty()) return {};
  auto const site = trace.names.sites[table.site[row]];
  auto const function = jitted_function(trace.names.strings[site.scope]);
  auto const run = std::ranges::find_if(trace.module_runs, [&](model::module_run const& each) {
    return each.thread == table.thread[row] && each.end >= table.time[row];
  });
  if (run != trace.module_runs.end()) {
    auto const& module = trace.modules[run->module];
    // If an allocation fails, the launch never comes, and the next one is of something else.
    bool const is_about_to_run = prepares_a_launch(trace.names, site.stack) &&
                                 (function.empty() || is_compiled_from(module, function));
    if (run->begin <= table.time[row] || is_about_to_run) {
      if (run->is_certain) return {module.name};
      return names_where(trace,
                         [&](auto const& each) { return each.function() == module.function(); });
    }
  }
  if (function.empty()) return {};
  return names_where(trace, [&](auto const& each) { return is_compiled_from(each, function); });
}

std::vector<module_plan> describe_plans(subject const& asked, breakdown const& rows) {
  engine::query const wanted{
      .live_sets = {engine::moment::peak()}, .list_live_blocks = true, .partners = true};
  std::vector<module_plan> plans;
  for (auto const& replayed : replay_pools(asked, wanted, rows.by)) {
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

    block_lister lister{replayed};
    lifetimes lives{asked.store};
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

}  // namespace memprof::analysis
