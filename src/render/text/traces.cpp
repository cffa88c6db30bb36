#include "render/text/traces.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "memprof/text.hpp"
#include "render/escape.hpp"
#include "render/text/layout.hpp"

namespace memprof::render {

std::string format_time(trace_info const& trace, std::optional<std::int64_t> time_ns,
                        std::string_view fallback) {
  if (!time_ns) return std::string{fallback};
  return trace.has_clock ? format_duration(*time_ns - trace.start_ns)
                         : fmt::format("#{}", *time_ns);
}

std::string pool_title(std::string_view name) {
  return name.empty() ? "(unnamed pool)" : for_terminal(name);
}

void print_heading(std::ostream& out, trace_info const& trace) {
  std::string facts = trace.status == trace_status::failed ? "could not be read" : trace.format;
  if (trace.rank) facts += fmt::format(", rank {}", *trace.rank);
  if (!trace.host.empty()) facts += ", from " + trace.host;
  if (trace.status == trace_status::partial) facts += "; PARTIAL: memory events were lost";
  auto line = for_terminal(fmt::format("{} ({})", trace.path, facts));
  if (auto const columns = style_of(out).columns) line = with_shorter_path(line, columns);
  out << line << '\n';
  if (!trace.remark.empty()) out << "  " << for_terminal(trace.remark) << '\n';
  if (auto const text = doubt_text(trace); !text.empty())
    out << "  " << painted(out, tone::doubtful, for_terminal(text)) << '\n';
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

std::string command_line(finding const& advice) {
  std::string line = "memprof-gpu";
  for (auto const& argument : advice.command) line += ' ' + for_shell(argument);
  return line;
}

void print_next_commands(std::ostream& out, std::span<finding const> advice) {
  for (auto const& each : advice) {
    if (each.command.empty()) continue;
    out << '\n' << each.text << ":\n  " << painted(out, tone::accent, command_line(each)) << '\n';
  }
}

std::string name_rank(std::int64_t rank, std::string_view process) {
  return process.empty() ? fmt::format("rank {}", rank)
                         : fmt::format("rank {} ({})", rank, process);
}

}  // namespace memprof::render
