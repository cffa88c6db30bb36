#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "writers/oom.hpp"
#include "writers/oom_advice.hpp"
#include "writers/text_findings.hpp"

namespace memprof::writers {
namespace {

using analysis::located_failure;

constexpr std::size_t shown_frames = 5;
constexpr std::size_t shown_groups = 5;
constexpr std::size_t shown_peaks = 5;

std::string when(trace_info const& trace, memory_state const& state) {
  if (!state.time_ns) return "at the dump";
  auto const time = "at " + format_time(trace, state.time_ns);
  return state.step ? fmt::format("{}, in step {}", time, *state.step) : time;
}

std::string optional_bytes(std::optional<std::int64_t> bytes) {
  return bytes ? format_bytes(*bytes) : "-";
}

std::string_view rest_label(memory_state const& state) {
  if (!state.reserved_bytes) return "the rest of the capacity";
  return state.device_free_bytes ? "outside the allocator" : "free, or outside the allocator";
}

/// The rows sum to the capacity, or else to all that the file accounts for.
void print_division(std::ostream& out, memory_state const& state, pool_ooms const& pool) {
  auto const inner_padding = pool.sizes_are_requested ? 0 : state.padding_bytes.value_or(0);
  auto const idle = state.largest_hole_bytes
                        ? fmt::format("idle in the allocator; the largest hole is {}",
                                      format_bytes(*state.largest_hole_bytes))
                        : "reserved, but not in use";
  std::vector<std::pair<std::string_view, std::optional<std::int64_t>>> parts{
      {"live", state.live_bytes - state.awaiting_free_bytes.value_or(0) - inner_padding},
      {"padding", state.padding_bytes},
      {"freed, but awaiting another stream", state.awaiting_free_bytes},
      {idle, state.fragmented_bytes},
      {"idle in private pools", state.private_pool_bytes},
      {"free on the device", state.device_free_bytes}};
  std::int64_t total = 0;
  for (auto const& [label, bytes] : parts) total += bytes.value_or(0);
  bool const fits = pool.capacity_bytes >= total;
  if (fits) {
    parts.emplace_back(rest_label(state), *pool.capacity_bytes - total);
    total = *pool.capacity_bytes;
  }
  text_table table{{"bytes", "share",
                    fmt::format("<of the {} {}", format_bytes(total),
                                fits ? "capacity" : "that the file accounts for")}};
  for (auto const& [label, bytes] : parts) {
    if (bytes > 0)
      table.add({format_bytes(*bytes), format_share(*bytes, total), std::string{label}});
  }
  out << '\n';
  table.print(out);
  if (!pool.capacity_bytes) {
    out << "  With --capacity SIZE, the rest of the device is shown too.\n";
  } else if (!fits) {
    out << "  That is more than the capacity of " << format_bytes(*pool.capacity_bytes) << ".\n";
  }
  if (!state.sites || state.sites->empty()) return;
  out << '\n';
  print_breakdown(out, *state.sites, state.live_bytes);
}

void print_stack(std::ostream& out, failed_allocation const& failure) {
  auto frames = *failure.stack;
  if (!std::ranges::all_of(frames, &stack_frame::is_internal)) {
    std::erase_if(frames, [](stack_frame const& frame) { return frame.is_internal; });
  } else {
    frames.clear();  // The site names the operator, which says more than the allocator's frames.
    out << "    by " << for_terminal(failure.site) << '\n';
  }
  for (auto const& frame : std::span{frames}.first(std::min(frames.size(), shown_frames))) {
    out << for_terminal(fmt::format("    in {}:{} {}", frame.file, frame.line, frame.function))
        << '\n';
  }
  if (frames.size() > shown_frames) {
    out << "    and " << frames.size() - shown_frames << " more; --format json has every frame\n";
  }
}

void print_groups(std::ostream& out, std::span<located_failure const> failures) {
  auto const groups = analysis::group_failures(failures);
  text_table table{{"failures", "request", "<verdict", "<ranks", "<asked by"}};
  for (auto const& group : std::span{groups}.first(std::min(groups.size(), shown_groups))) {
    auto request = optional_bytes(group.least_requested_bytes);
    if (auto const most = optional_bytes(group.most_requested_bytes); most != request) {
      request += " to " + most;
    }
    auto const& first = *group.earliest.failure;
    table.add({format_count(group.failures), request, std::string{name_of(first.verdict)},
               format_ranges(group.ranks), first.site});
  }
  table.drop_blank_columns();
  out << "\nAll failures, earliest first:\n";
  table.print(out);
  if (groups.size() > shown_groups) {
    out << "  and " << groups.size() - shown_groups << " more; --format csv lists each failure\n";
  }
}

void print_advice(std::ostream& out, located_failure first) {
  auto const& [trace, pool, failure] = first;
  out << "\nWhat to try:\n";
  for (auto const& line : advise(first)) print_paragraph(out, "  - " + line, "    ");
  auto const path = for_shell(trace->path);
  if (failure->verdict == oom_verdict::full && failure->requested_bytes <= failure->live_bytes) {
    out << "  - See whether it filled up step by step: memprof-gpu growth " << path << '\n';
  }
  if (failure->verdict == oom_verdict::fragmented) {
    out << "  - Compare allocator settings on this run: memprof-gpu whatif " << path << '\n';
  }
  if (auto const& last = pool->failures.back(); failure->allocs_after > 0 && &last != failure) {
    out << fmt::format("  - See the last failure on {}: memprof-gpu oom {} --pool {} --from {}\n",
                       pool_title(pool->name), path, for_shell(pool->name), *last.time_ns);
  }
}

void print_failures(std::ostream& out, trace_list const& traces,
                    std::span<located_failure const> failures) {
  auto const& [trace, pool, failure] = failures.front();
  print_paragraph(out, describe_failures(traces, failures));
  out << '\n';
  print_heading(out, *trace);
  out << fmt::format("  Asked {}{}\n", when(*trace, *failure),
                     failure->allocs_after > 0
                         ? fmt::format("; the run went on, with {}",
                                       format_count(failure->allocs_after, "more allocation"))
                         : "");
  print_stack(out, *failure);
  print_division(out, *failure, *pool);
  if (failures.size() > 1) print_groups(out, failures);
  print_advice(out, failures.front());
  traces.print_caveats(out, *trace);
}

struct located_peak {
  trace_info const* trace;
  pool_ooms const* pool;
};

/// Those on a GPU first, then by their live bytes.
std::vector<located_peak> all_peaks(result<pool_ooms> const& answer) {
  std::vector<located_peak> peaks;
  for (auto const& trace : answer.traces) {
    for (auto const& pool : trace.pools) {
      if (pool.at_peak) peaks.push_back({&trace, &pool});
    }
  }
  std::ranges::stable_sort(peaks, std::greater{}, [](located_peak each) {
    return std::pair{analysis::is_gpu_pool(each.pool->name), each.pool->at_peak->live_bytes};
  });
  return peaks;
}

void print_other_peaks(std::ostream& out, trace_list const& traces,
                       std::span<located_peak const> peaks) {
  text_table table{{"live", "reserved", "capacity", "<pool"}};
  for (auto const [trace, pool] : peaks.first(std::min(peaks.size(), shown_peaks))) {
    table.add({format_bytes(pool->at_peak->live_bytes),
               optional_bytes(pool->at_peak->reserved_bytes), optional_bytes(pool->capacity_bytes),
               traces.name_pool(*trace, pool->name)});
  }
  table.drop_blank_columns();
  out << "\nOther pools, each at its peak:\n";
  table.print(out);
  if (peaks.size() > shown_peaks) {
    out << "  and " << peaks.size() - shown_peaks << " more; --format csv lists them\n";
  }
}

std::string say_none_failed(trace_list const& traces, std::span<located_peak const> peaks,
                            std::string_view selection) {
  std::set<trace_info const*> would_show;
  for (auto const each : peaks) {
    if (each.pool->records_failures) would_show.insert(each.trace);
  }
  if (would_show.empty()) {
    return peaks.front().pool->has_history
               ? "This kind of recording does not show whether an allocation failed."
               : "A snapshot without a history does not show whether an allocation failed.";
  }
  auto const scope = selection.empty() ? "" : ", with " + for_terminal(selection);
  if (traces.has_gaps()) {
    return fmt::format("No allocation failed in what could be read{}, but some is missing.", scope);
  }
  if (std::ssize(would_show) < traces.readable()) {
    return fmt::format("No failure is recorded{}, but not every file would show one.", scope);
  }
  return fmt::format("No allocation failed in {}{}.",
                     traces.is_job() ? format_count(traces.readable(), "trace") : "this trace",
                     scope);
}

void print_peaks(std::ostream& out, trace_list const& traces, std::span<located_peak const> peaks,
                 std::string_view selection) {
  auto const [trace, pool] = peaks.front();
  auto const& peak = *pool->at_peak;
  auto const share = pool->capacity_bytes
                         ? fmt::format(", {} of its capacity",
                                       format_share(peak.live_bytes, *pool->capacity_bytes))
                         : "";
  print_paragraph(
      out, fmt::format("{} At {}, {} had {} live{}.", say_none_failed(traces, peaks, selection),
                       pool->has_history ? "its peak" : "the dump",
                       traces.name_pool(*trace, pool->name), format_bytes(peak.live_bytes), share));
  out << '\n';
  print_heading(out, *trace);
  if (pool->has_history) out << "  The peak is " << when(*trace, peak) << '\n';
  print_division(out, peak, *pool);
  if (peaks.size() > 1) print_other_peaks(out, traces, peaks.subspan(1));
  traces.print_caveats(out, *trace);
}

}  // namespace

void write_text(std::ostream& out, result<pool_ooms> const& answer) {
  trace_list const traces{answer};
  if (auto const failures = analysis::all_failures(answer); !failures.empty()) {
    print_failures(out, traces, failures);
  } else if (auto const peaks = all_peaks(answer); !peaks.empty()) {
    print_peaks(out, traces, peaks, answer.selection);
  } else {
    traces.print_why_empty(out);
  }
}

}  // namespace memprof::writers
