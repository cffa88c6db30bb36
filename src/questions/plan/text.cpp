#include "questions/answers.hpp"
#include "questions/plan/fields.hpp"

namespace memprof {

using namespace questions;

namespace {

void print_peak(std::ostream& out, pool_plan const& plan, plan_peak const& peak) {
  out << fmt::format("\nPeak at operator #{}, {}\n", peak.position, for_terminal(peak.reached_by));
  text_table table{{"bytes", "share", "chunk", "<owner"}};
  for (auto const& chunk : peak.chunks) {
    table.add({format_bytes(chunk.bytes), format_share(chunk.bytes, plan.peak_bytes),
               chunk.id ? std::to_string(*chunk.id) : "", chunk.owner});
  }
  table.print(out);
}

void print_operators(std::ostream& out, pool_plan const& plan) {
  text_table table{{"#", "live", "<", "<operator"}};
  for (auto const& op : plan.operators) {
    table.add({std::to_string(op.position), format_bytes(op.live_bytes),
               bar(op.live_bytes, plan.peak_bytes, 30), op.name});
  }
  out << '\n';
  table.print(out);
}

void print_plan(std::ostream& out, pool_plan const& plan) {
  out << fmt::format("\narena {}, weights {}; {}\n", format_bytes(plan.arena_bytes),
                     format_bytes(plan.weight_bytes),
                     format_count(plan.operator_count, "operator"));
  if (plan.arena_bytes == 0) {
    out << "  Nothing is planned: MegEngine allocates at run time when an input's shape is not "
           "fixed.\n";
    return;
  }
  out << fmt::format("  at most {} is live, {} of the arena, at {}\n",
                     format_bytes(plan.peak_bytes), format_share(plan.peak_bytes, plan.arena_bytes),
                     format_count(std::ssize(plan.peaks) + plan.omitted_peaks, "distinct peak"));
  if (!plan.operators.empty()) print_operators(out, plan);
  for (auto const& peak : plan.peaks) print_peak(out, plan, peak);
  if (plan.omitted_peaks > 0) {
    out << fmt::format("\n{} more; --top 0 lists all\n", format_count(plan.omitted_peaks));
  }
}

}  // namespace

void write(std::ostream& out, result<pool_plan> const& answer, output_format format) {
  if (write_data(out, answer, format)) return;
  print_traces(out, answer, [&](trace_result<pool_plan> const& trace) {
    for (auto const& plan : trace.pools) print_plan(out, plan);
  });
}

}  // namespace memprof
