#include <fmt/ranges.h>

#include "questions/analyze/parts.hpp"
#include "questions/modules/plans.hpp"
#include "render/text/purposes.hpp"

namespace memprof::questions {
namespace {

using pool_list = std::vector<pool_summary const*>;

/// Those that ran out, then those of accelerators, then those of the host.
pool_list in_order_of_interest(summary_trace const& trace) {
  auto pools = pointers_to<pool_summary const>(trace.pools);
  std::ranges::stable_sort(
      pools, {}, [](auto const* pool) { return std::pair{pool->ooms == 0, pool->kind.is_host()}; });
  return pools;
}

/// A device is never tiny beside the host.
bool is_tiny(pool_summary const& pool, summary_trace const& trace) {
  return pool.ooms == 0 && std::ranges::any_of(trace.pools, [&](pool_summary const& other) {
           return pool.peak_bytes < other.peak_bytes / 100 &&
                  (pool.kind.is_host() || !other.kind.is_host());
         });
}

void print_pool_table(std::ostream& out, summary_trace const& trace, pool_list const& pools) {
  text_table table{{"<pool", "start", "peak", "end", "peak at", "allocs", "frees"}};
  for (auto const* each : pools) {
    auto const& pool = *each;
    table.add({pool_title(pool.name), format_bytes(pool.start_bytes), format_bytes(pool.peak_bytes),
               format_bytes(pool.end_bytes), format_time(trace, pool.peak_time_ns),
               format_count(pool.allocs), format_count(pool.frees)});
  }
  out << '\n';
  table.print(out);
}

void print_allocator_figures(std::ostream& out, pool_summary const& pool) {
  std::vector<std::string> figures;
  if (pool.peak_reserved_bytes) {
    figures.push_back("reserved up to " + format_bytes(*pool.peak_reserved_bytes));
  }
  if (pool.peak_awaiting_free_bytes > 0) {
    figures.push_back("up to " + format_bytes(*pool.peak_awaiting_free_bytes) +
                      " of the live bytes awaiting their free");
  }
  if (pool.capacity_bytes) {
    figures.push_back(fmt::format("capacity {} (peak is {})", format_bytes(*pool.capacity_bytes),
                                  format_share(pool.peak_bytes, *pool.capacity_bytes)));
  }
  if (pool.lifetime_peak_bytes) {
    figures.push_back("lifetime peak " + format_bytes(*pool.lifetime_peak_bytes));
  }
  if (pool.stack_bytes_at_peak > 0) {
    figures.push_back(format_bytes(*pool.stack_bytes_at_peak) + " of the peak is program stack");
  }
  if (pool.fragmentation_at_peak) {
    figures.push_back(
        fmt::format("fragmentation {:.1f}% at the peak", 100 * *pool.fragmentation_at_peak));
  }
  if (!figures.empty()) out << fmt::format("  {}\n", fmt::join(figures, ", "));
  if (pool.ooms > 0) {
    out << "  " << painted(out, tone::bad, "OUT OF MEMORY:") << ' '
        << format_count(pool.ooms, "allocation") << " failed\n";
  }
  if (pool.counter_peak_bytes && *pool.counter_peak_bytes != pool.peak_bytes) {
    out << fmt::format(
        "  Caution: the allocator's own counter peaks at {} bytes, the replay at {}.\n",
        format_count(*pool.counter_peak_bytes), format_count(pool.peak_bytes));
  }
}

void print_pool(std::ostream& out, summary_trace const& trace, pool_summary const& pool,
                bool is_by_category) {
  auto when = pool.peak_bytes == pool.start_bytes ? "at the start"
                                                  : "at " + format_time(trace, pool.peak_time_ns);
  if (pool.peak_step) when += fmt::format(", in step {}", *pool.peak_step);
  if (pool.purpose && pool.purpose->during != phase::unknown)
    when += fmt::format(", {}", in_phase(pool.purpose->during));
  auto const title =
      fmt::format("{}: peak {}", pool_title(pool.name), format_bytes(pool.peak_bytes));
  out << fmt::format("\n{}{} {}\n", painted(out, tone::strong, title),
                     pool.sizes_are_requested ? " requested" : " allocated", when);
  out << fmt::format("  start {}, end {}; {}, {}\n", format_bytes(pool.start_bytes),
                     format_bytes(pool.end_bytes), format_count(pool.allocs, "allocation"),
                     format_count(pool.frees, "free"));
  print_allocator_figures(out, pool);
  for (auto const name : pool.doubts) {
    if (std::ranges::count(trace.problems, name, &problem_count::name) > 0) continue;
    out << fmt::format("  In doubt, for {}: {}\n", name, model::problem_named(name)->meaning);
  }
  if (pool.purpose) print_other_phases(out, pool.phases, pool.purpose->during);
  if (tells_much(pool.purpose) && !is_by_category) print_purposes(out, *pool.purpose);
  if (!pool.timeline.empty()) {
    out << '\n';
    draw_chart(out, narrowed(pool.timeline, chart_columns), format_time(trace, pool.first_time_ns),
               format_time(trace, pool.last_time_ns));
  }
  if (!pool.at_peak.empty()) out << '\n';
  print_breakdown(out, pool.at_peak, pool.peak_bytes);
  if (pool.purpose && is_by_category) print_purpose_notes(out, *pool.purpose);
  if (pool.purpose) print_older_blocks(out, *pool.purpose, pool.peak_bytes);
  print_arguments(out, pool.arguments, pool.peak_bytes);
  print_peak_module(out, trace, pool);
}

}  // namespace

void write_text(std::ostream& out, result<pool_summary> const& answer) {
  if (!answer.selection.empty()) out << "With " << for_terminal(answer.selection.text()) << ":\n";
  print_traces(out, answer, [&](summary_trace const& trace) {
    auto pools = in_order_of_interest(trace);
    if (pools.size() > 1) print_pool_table(out, trace, pools);
    auto const is_left_out = [&](auto const* pool) {
      return !answer.selection.has("--pool") && is_tiny(*pool, trace);
    };
    if (std::erase_if(pools, is_left_out) > 0)
      out << "  Pools under 1% of the largest get only that line; --pool NAME shows one in full.\n";
    for (auto const* pool : pools) print_pool(out, trace, *pool, is_by(answer, "category"));
  });
  print_next_commands(out, next_question(answer));
}

}  // namespace memprof::questions
