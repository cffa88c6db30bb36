#pragma once

#include <algorithm>
#include <iosfwd>
#include <vector>

#include "memprof/results.hpp"

namespace memprof::writers {

void write_text(std::ostream& out, result<module_plan> const& answer);
void write_json(std::ostream& out, result<module_plan> const& answer);
void write_csv(std::ostream& out, result<module_plan> const& answer);

/// For `analyze`: the module that was running at the peak of `pool`, if any.
void print_peak_module(std::ostream& out, trace_result<pool_summary> const& trace,
                       pool_summary const& pool);

void for_each_field(module_plan const& plan, auto field) {
  field("memory_space", plan.memory_space);
  field("peak_bytes", plan.peak_bytes);
  field("total_bytes", plan.total_bytes);
  field("argument_bytes", plan.argument_bytes);
  field("output_bytes", plan.output_bytes);
  field("aliased_bytes", plan.aliased_bytes);
  field("temporary_bytes", plan.temporary_bytes);
  field("constant_bytes", plan.constant_bytes);
  field("thread_local_bytes", plan.thread_local_bytes);
  field("padding_bytes", plan.padding_bytes);
  field("fragmentation_bytes", plan.fragmentation_bytes);
}

struct located_plan {
  trace_info const* trace;
  module_plan const* plan;
};

/// A dump has a file for each module, so the plans of all files make one list, largest first.
inline std::vector<located_plan> all_plans(result<module_plan> const& answer) {
  std::vector<located_plan> plans;
  for (auto const& trace : answer.traces) {
    for (auto const& plan : trace.pools) plans.push_back({&trace, &plan});
  }
  std::ranges::stable_sort(plans, std::greater{},
                           [](located_plan each) { return each.plan->peak_bytes; });
  return plans;
}

}  // namespace memprof::writers
