#include <fmt/ranges.h>

#include "questions/answers.hpp"
#include "questions/modules/fields.hpp"

namespace memprof::questions {
namespace {

std::string title_of(module_plan const& plan) {
  return plan.memory_space == 0 ? plan.name
                                : fmt::format("{} space {}", plan.name, plan.memory_space);
}

void print_figures(std::ostream& out, module_plan const& plan) {
  out << fmt::format("  arguments {}, outputs {}{}, temporaries {}, constants {}\n",
                     format_bytes(plan.argument_bytes), format_bytes(plan.output_bytes),
                     plan.aliased_bytes > 0 ? fmt::format(" ({} in donated arguments)",
                                                          format_bytes(plan.aliased_bytes))
                                            : "",
                     format_bytes(plan.temporary_bytes), format_bytes(plan.constant_bytes));
}

void print_buffers(std::ostream& out, module_plan const& plan) {
  if (plan.buffers.blocks.empty()) return;
  text_table table{{"bytes", "<kind", "<tensor", "<instruction", "<site"}};
  for (auto const& each : plan.buffers.blocks) {
    table.add({format_bytes(each.bytes), std::string{each.region},
               fmt::format("{}{}", each.type, each.shape), std::string{each.instruction},
               std::string{each.site}});
  }
  if (plan.buffers.omitted_blocks > 0) {
    table.add({format_bytes(plan.buffers.omitted_bytes), "", "", "",
               fmt::format("other ({} more)", format_count(plan.buffers.omitted_blocks))});
  }
  out << '\n';
  table.print(out);
}

void print_list(std::ostream& out, std::span<located<module_plan> const> plans, bool with_paths) {
  std::vector<std::string> headings{"<module",   "peak",    "total",
                                    "arguments", "outputs", "temporaries",
                                    "constants", "padding", "fragmentation"};
  if (with_paths) headings.emplace_back("<file");
  text_table table{headings};
  for (auto const [trace, plan] : plans) {
    std::vector cells{title_of(*plan)};
    for (auto const bytes : {plan->peak_bytes, plan->total_bytes, plan->argument_bytes,
                             plan->output_bytes, plan->temporary_bytes, plan->constant_bytes,
                             plan->padding_bytes, plan->fragmentation_bytes}) {
      cells.push_back(format_bytes(bytes));
    }
    if (with_paths) cells.push_back(trace->path);
    table.add(std::move(cells));
  }
  table.print(out);
}

}  // namespace

void print_arguments(std::ostream& out, std::span<argument_root const> roots, std::int64_t peak) {
  constexpr std::size_t shown = 6;
  if (roots.empty()) return;
  text_table table{{"bytes", "donated", "could be", "<category", "<arguments"}};
  auto const or_blank = [](std::int64_t bytes) { return bytes > 0 ? format_bytes(bytes) : "-"; };
  for (auto const& root : std::views::take(roots, shown)) {
    table.add({format_bytes(root.bytes), or_blank(root.donated_bytes),
               or_blank(root.donatable_bytes),
               root.what == category::unknown ? "-" : std::string{name_of(root.what)}, root.name});
  }
  table.print_filled(out);
  print_rest(out, roots.size(), shown, "--format json lists all");
  if (auto const advice = suggest_donation(roots, peak))
    print_paragraph(out, "  " + advice->text, "  ");
}

void print_peak_module(std::ostream& out, trace_result<pool_summary> const& trace,
                       pool_summary const& pool) {
  if (pool.peak_modules.empty()) return;
  auto const names = for_terminal(fmt::format("{}", fmt::join(pool.peak_modules, " or ")));
  out << "\n  Running at the peak: " << names;
  if (pool.peak_plans.empty()) {
    out << (pool.peak_modules.size() > 1 ? "; the trace does not say which\n"
                                         : "; the trace holds no usable plan for it\n");
    return;
  }
  if (&*std::ranges::find(trace.pools, pool.peak_modules, &pool_summary::peak_modules) != &pool) {
    out << ", as above\n";
    return;
  }
  out << '\n';
  for (auto const& plan : pool.peak_plans) {
    out << fmt::format(
        "  Its plan{} reserves {} and peaks at {}:\n",
        plan.memory_space == 0 ? "" : fmt::format(" for space {}", plan.memory_space),
        format_bytes(plan.total_bytes), format_bytes(plan.peak_bytes));
    print_figures(out, plan);
    print_buffers(out, plan);
    print_arguments(out, plan.arguments, plan.peak_bytes);
  }
}

}  // namespace memprof::questions

namespace memprof {

using namespace questions;

void write(std::ostream& out, result<module_plan> const& answer, output_format format) {
  if (write_data(out, answer, format)) return;
  auto const plans = all_plans(answer);
  bool const is_one_file = answer.traces.size() == 1;
  std::string_view gap;
  for (auto const& trace : answer.traces) {
    if (trace.status == trace_status::failed && is_one_file) return;
    // Among many files, the list itself says enough of those that were read without a hitch.
    if (!is_one_file && !trace.pools.empty() && trace.remark.empty() && trace.problems.empty()) {
      continue;
    }
    print_heading(out, trace);
    print_problems(out, trace);
    gap = "\n";
  }
  if (plans.empty()) return;
  out << gap;
  print_list(out, plans, !is_one_file);

  auto const [trace, largest] = plans.front();
  out << fmt::format("\n{}: peak {}\n", for_terminal(title_of(*largest)),
                     format_bytes(largest->peak_bytes));
  print_figures(out, *largest);
  out << '\n';
  print_breakdown(out, largest->at_peak, largest->peak_bytes);
  print_arguments(out, largest->arguments, largest->peak_bytes);
  out << "\nNext, list the buffers at that peak:\n  memprof-gpu live " << for_shell(trace->path)
      << " --module " << for_shell(largest->name) << " --blocks\n";
}

}  // namespace memprof
