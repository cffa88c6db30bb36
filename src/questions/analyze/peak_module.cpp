#include "job/module_opener.hpp"
#include "questions/analyze/parts.hpp"
#include "questions/modules/plans.hpp"

namespace memprof::questions {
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

std::vector<module_plan> plans_of(selected_trace const& selected, std::string const& module,
                                  breakdown const& rows) {
  auto const plans = open_plans(selected, module);
  site_namer const namer{plans.names, selected.namer.framework_paths()};
  return describe_plans({plans, pointers_to<model::pool const>(plans.pools), selected.run_engine,
                         selected.problems, namer, selected.store},
                        rows);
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

void add_peak_plans(selected_trace const& selected, std::span<pool_summary> found,
                    breakdown const& rows) {
  std::map<std::string, std::vector<module_plan>> opened;  // All devices run the same module.
  for (auto& summary : found) {
    if (summary.peak_modules.size() != 1) continue;
    auto const [entry, is_new] = opened.try_emplace(summary.peak_modules.front());
    if (is_new) entry->second = plans_of(selected, entry->first, rows);
    summary.peak_plans = entry->second;
  }
}

}  // namespace memprof::questions
