#pragma once

#include "memprof/conclusions.hpp"
#include "questions/common.hpp"

namespace memprof::questions {

/// The figures of each pool that is a plan, largest peak first.
std::vector<module_plan> describe_plans(selected_trace const& selected, breakdown const& rows);

/// A dump has a file for each module, so the plans of all files make one list, largest first.
std::vector<located<module_plan>> all_plans(result<module_plan> const& answer);

/// For `analyze`: the module that was running at the peak of `pool`, if any.
void print_peak_module(std::ostream& out, trace_result<pool_summary> const& trace,
                       pool_summary const& pool);

/// Of a plan that was replayed with its partners.
std::vector<argument_root> sum_arguments(replayed_pool const& replayed);

/// Empty unless much could be donated.
std::optional<finding> suggest_donation(std::span<argument_root const> roots, std::int64_t peak);

/// The largest roots, and what could be donated.
void print_arguments(std::ostream& out, std::span<argument_root const> roots, std::int64_t peak);

}  // namespace memprof::questions
