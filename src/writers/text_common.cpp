#include "writers/text_common.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

namespace memprof::writers {

std::string format_time(trace_info const& trace, std::optional<std::int64_t> time_ns,
                        std::string_view fallback) {
  if (!time_ns) return std::string{fallback};
  return trace.has_clock ? format_duration(*time_ns - trace.start_ns)
                         : fmt::format("#{}", *time_ns);
}

std::string pool_title(std::string_view name) {
  return name.empty() ? "(unnamed pool)" : for_terminal(name);
}

std::string doubt_text(trace_info const& trace) {
  std::string text;
  if (auto const& end = trace.ended_early) {
    text = fmt::format("Read up to byte {} ({}).", format_count(end->byte), end->cause);
  }
  constexpr auto verdicts = std::to_array<std::string_view>(
      {"", "Peaks are lower bounds: the real ones may be higher.",
       "Peaks are upper bounds: the real ones may be lower.",
       "Peaks are in doubt: the real ones may be higher or lower."});
  auto const verdict = verdicts[static_cast<std::size_t>(trace.peak_doubt)];
  text.append(text.empty() || verdict.empty() ? "" : " ").append(verdict);
  if (std::ranges::count(trace.problems, "no_gpu_events", &problem_count::name) > 0) {
    text.append(text.empty() ? "" : " ")
        .append("The GPU's memory is missing: it was at work, but only the host's is recorded.");
  }
  return text;
}

void print_heading(std::ostream& out, trace_info const& trace) {
  std::string facts = trace.status == trace_status::failed ? "could not be read" : trace.format;
  if (trace.rank) facts += fmt::format(", rank {}", *trace.rank);
  if (!trace.host.empty()) facts += ", from " + trace.host;
  if (trace.status == trace_status::partial) facts += "; PARTIAL: memory events were lost";
  out << for_terminal(fmt::format("{} ({})", trace.path, facts)) << '\n';
  if (!trace.remark.empty()) out << "  " << for_terminal(trace.remark) << '\n';
  if (auto const text = writers::doubt_text(trace); !text.empty())
    out << "  " << for_terminal(text) << '\n';
}

void print_problems(std::ostream& out, trace_info const& trace) {
  if (trace.problems.empty()) return;
  out << "\nSkipped, repaired or assumed:\n";
  for (auto const& [name, meaning, count] : trace.problems) {
    out << fmt::format("  {} ({}): {}\n", name, format_count(count), meaning);
  }
}

void print_breakdown(std::ostream& out, std::span<site_row const> rows, std::int64_t total) {
  if (rows.empty()) return;
  text_table table{{"bytes", "share", "blocks", "<held by"}};
  for (auto const& row : rows) {
    table.add({format_bytes(row.bytes), format_share(row.bytes, total),
               row.blocks ? format_count(*row.blocks) : "-", row.site});
  }
  table.print(out);
}

}  // namespace memprof::writers
