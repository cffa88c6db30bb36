#include "job/module_opener.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "readers/hlo/plan.hpp"

namespace memprof::jobs {

using namespace replay;

namespace {

model::trace trace_for_plans() {
  model::trace plans;
  plans.clock = model::clock_kind::index;
  plans.threads.resize(1);
  return plans;
}

/// A JAX program compiles hundreds of small modules.
std::string some_of(auto const& names) {
  constexpr std::size_t shown = 8;
  std::vector<std::string> const first(
      names.begin(),
      std::next(names.begin(), static_cast<std::ptrdiff_t>(std::min(shown, names.size()))));
  return fmt::format("{}{}", fmt::join(first, ", "),
                     names.size() > shown ? fmt::format(" and {} more", names.size() - shown) : "");
}

/// Drops all other plans, and returns a remark that says so.
std::string keep_largest(model::trace& plans, std::size_t modules) {
  auto const totals_of = [](model::pool const& pool) {
    return pool.plan.value_or(model::plan_totals{});
  };
  auto const largest = totals_of(*std::ranges::max_element(plans.pools, {}, [&](auto const& pool) {
                         return totals_of(pool).total;
                       })).module;
  std::erase_if(plans.pools, [&](auto const& pool) { return totals_of(pool).module != largest; });
  return fmt::format(
      "No memory events, so this is the compiler's plan for {}{}.", largest,
      modules == 1 ? ""
                   : fmt::format(", the largest of {} modules; `modules` lists them all", modules));
}

}  // namespace

void module_opener::open(model::trace& trace, model::column_store& store) {
  _has_seen_a_trace = true;
  bool const has_only_plans =
      _patterns.empty() && !trace.is_one_module && trace.pools.empty() && !trace.modules.empty();
  if (_patterns.empty() && !trace.is_one_module &&
      (!has_only_plans || _without_events == fallback_plans::none)) {
    if (has_only_plans) {
      trace.remark =
          "No memory events, but there are compiled modules: try `memprof-gpu modules`, or add "
          "--module '*'.";
    }
    return;
  }
  std::vector<model::compiled_module const*> wanted;
  for (auto const& module : trace.modules) {
    if (_patterns.match(module.name, module.function())) wanted.push_back(&module);
  }
  auto plans = trace_for_plans();
  plans.host = trace.host;
  plans.rank = trace.rank;
  std::vector<std::string> unplanned;
  std::vector<std::string> damage;
  for (auto const* module : wanted) {
    try {
      if (!readers::hlo::add_plan(*module, plans, store)) {
        unplanned.push_back(module->name);
      }
    } catch (input_error const& failure) {
      if (wanted.size() == 1) throw;
      plans.problems.add(model::problem::unread_module);
      damage.emplace_back(failure.what());
    }
  }
  std::ranges::sort(plans.pools, {}, &model::pool::name);

  std::vector<std::string> remarks;
  if (has_only_plans && _without_events == fallback_plans::largest && !plans.pools.empty()) {
    remarks.push_back(keep_largest(plans, wanted.size() - unplanned.size() - damage.size()));
  } else if (has_only_plans) {
    remarks.emplace_back("No memory events, so these are the plans of its compiled modules.");
  }
  if (wanted.empty()) {
    remarks.emplace_back(trace.modules.empty() ? "No compiled modules." : "No such module.");
  }
  if (!unplanned.empty()) {
    remarks.push_back(
        fmt::format("No buffer assignment in {}: only a module saved after optimizations has one.",
                    some_of(unplanned)));
  }
  if (!damage.empty()) remarks.push_back(fmt::format("Left out as {}.", some_of(damage)));
  plans.remark = fmt::format("{}", fmt::join(remarks, " "));
  trace = std::move(plans);
}

void module_opener::finish() const {
  for (auto const& pattern : _patterns.unmatched()) {
    if (!_has_seen_a_trace || pattern == "*") continue;
    throw usage_error{fmt::format("no module matches '{}'; there are: {}", pattern,
                                  _patterns.seen().empty() ? "none" : some_of(_patterns.seen()))};
  }
}

model::trace open_plans(selected_trace const& selected, std::string const& module) {
  auto plans = trace_for_plans();
  try {
    readers::hlo::add_plan(
        *std::ranges::find(selected.trace.modules, module, &model::compiled_module::name), plans,
        selected.store);
  } catch (input_error const&) {
    selected.problems.add(model::problem::unread_module);
  }
  // What the plan lacks casts no doubt on the peak that the allocator recorded.
  auto const unscheduled = plans.problems[model::problem::unscheduled_buffer];
  plans.problems.add(model::problem::unscheduled_buffer, -unscheduled);
  plans.problems.add(model::problem::unscheduled_in_module, unscheduled);
  selected.problems += plans.problems;
  return plans;
}

void drop_copies_of_modules(std::vector<io::found_file>& files) {
  auto const folder_of = [](std::string const& path) {
    return path.substr(0, path.rfind('/') + 1);
  };
  std::set<std::string> with_a_trace;
  for (auto const& file : files) {
    if (file.path.ends_with(".xplane.pb") || file.path.ends_with(".xplane.riegeli")) {
      with_a_trace.insert(folder_of(file.path));
    }
  }
  // XLA dumps each module before it is optimized too, when it has no plan yet.
  auto const module_of = [](std::string const& path, std::string_view stage) {
    return path.find(stage) == std::string::npos
               ? ""
               : path.substr(0, path.rfind('.', path.rfind(stage)));
  };
  std::set<std::string> optimized;
  for (auto const& file : files)
    optimized.insert(module_of(file.path, "after_optimizations.hlo.pb"));
  optimized.erase("");
  std::erase_if(files, [&](io::found_file const& file) {
    bool const is_copy =
        file.path.ends_with(".hlo_proto.pb") && with_a_trace.contains(folder_of(file.path));
    return !file.named &&
           (is_copy || optimized.contains(module_of(file.path, "before_optimizations.hlo.pb")));
  });
}

}  // namespace memprof::jobs
