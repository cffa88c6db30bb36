#include <fmt/ranges.h>

#include "job/processes/processes.hpp"
#include "job/worst_pools.hpp"
#include "memprof/analyze.hpp"
#include "memprof/text.hpp"
#include "questions/analyze/parts.hpp"
#include "render/text/purposes.hpp"

namespace memprof::questions {
namespace {

constexpr std::size_t shown_traces = 8;
constexpr std::size_t shown_sites = 4;
constexpr std::size_t shown_failures = 3;

class overview {
 public:
  overview(std::ostream& out, summaries const& answer) : _out{out}, _answer{answer} {}

  void print() {
    print_census();
    auto const groups = group_by_format(_answer);
    for (auto const& group : groups) {
      if (group.worst_first.size() == 1 && group.worst_first.front().trace->dump > 0) {
        print_series(*group.worst_first.front().trace);
      } else {
        print_group(group, groups.size());
      }
    }
    if (!groups.empty()) print_holders(groups.front().worst_first.front());
    print_losses();
    print_next_commands(_out, conclude(_answer).advice);
  }

 private:
  std::string file_of(trace_info const& trace) const { return trace.path.substr(_folder.size()); }

  std::string name_of(trace_info const& trace) const {
    return trace.rank ? for_terminal(name_rank(*trace.rank, trace.process))
                      : for_terminal(file_of(trace));
  }

  /// `ranks 3, 8-15`, or a count if some have no rank.
  std::string name_all(std::span<trace_info const* const> traces) const {
    return traces.size() == 1 ? name_of(*traces.front()) : trace_list::name_all(traces);
  }

  std::vector<trace_info const*> traces_where(auto holds) const {
    std::vector<trace_info const*> found;
    for (auto const& trace : _answer.traces) {
      if (holds(trace)) found.push_back(&trace);
    }
    return found;
  }

  void print_census() {
    auto line = format_count(std::ssize(_answer.traces), "trace");
    if (auto const ranks = ranks_of(_answer); !ranks.empty())
      line += " of " + format_count(std::ssize(ranks), "rank");
    auto const shared =
        traces_where([](auto const& trace) { return trace.is_latest && !trace.process.empty(); });
    if (!_folder.empty()) line += fmt::format(" in {}", _folder);
    if (!_answer.selection.empty()) line += ", with " + _answer.selection.text();
    if (!std::ranges::all_of(_answer.traces, &trace_info::is_latest))
      line += shared.empty() ? "; each rank's latest dump counts"
                             : "; each process's latest dump counts";
    _out << for_terminal(line) << '\n';
    if (!shared.empty()) {
      _out << fmt::format("{} processes share {}, and are kept apart.\n", shared.size(),
                          name_all(shared));
    }
    auto const ran_out = traces_where([](auto const& trace) {
      return std::ranges::any_of(trace.pools, [](auto const& pool) { return pool.ooms > 0; });
    });
    if (!ran_out.empty())
      _out << painted(_out, tone::bad, "OUT OF MEMORY: " + name_all(ran_out)) << '\n';
  }

  /// Each rank's peak, from left to right.
  void print_strip(peer_group const& group) {
    auto by_rank = group.worst_first;
    if (by_rank.size() <= shown_traces || !std::ranges::all_of(by_rank, [](located_summary each) {
          return each.trace->rank.has_value();
        }))
      return;
    std::ranges::sort(by_rank, {}, [](located_summary each) { return each.trace->rank; });
    std::vector<std::int64_t> peaks;
    for (auto const each : by_rank) {
      peaks.insert(peaks.end(), std::max<std::size_t>(1, chart_columns / by_rank.size()),
                   each.pool->peak_bytes);
    }
    draw_chart(_out, narrowed(peaks, chart_columns), name_of(*by_rank.front().trace),
               name_of(*by_rank.back().trace), 3);
  }

  /// `base` is what the peaks are compared with, under `base_name`.
  void print_rows(std::span<located_summary const> rows, std::int64_t base,
                  std::string const& base_name) {
    text_table table{{"rank", "<pool", "peak", base_name, "reserved", "headroom", "<", "<file"}};
    for (auto const row : rows) {
      auto const& [trace, pool] = row;
      auto const excess = pool->peak_bytes - base;
      std::string mark = pool->ooms > 0 ? "OOM" : "";
      if (trace->status == trace_status::partial) mark += mark.empty() ? "partial" : ", partial";
      table.add({trace->rank ? std::to_string(*trace->rank) : "-", pool->name,
                 format_bytes(pool->peak_bytes), format_change(excess),
                 optional_bytes(pool->peak_reserved_bytes), optional_bytes(headroom_of(row)), mark,
                 file_of(*trace)});
    }
    table.drop_blank_columns();
    table.print(_out);
  }

  void print_group(peer_group const& group, std::size_t groups) {
    _out << fmt::format("\nPeaks{}: least {}, median {}, highest {}\n",
                        groups > 1 ? " in " + for_terminal(group.format) + " files" : "",
                        format_bytes(group.least_peak), format_bytes(group.median_peak),
                        format_bytes(group.highest_peak));
    if (groups == 1) print_strip(group);
    auto const shown =
        std::min(group.worst_first.size(), std::max<std::size_t>(2, shown_traces / groups));
    print_rows(std::span{group.worst_first}.first(shown), group.median_peak, "vs median");
    print_rest(_out, group.worst_first.size(), shown,
               "--format csv lists them, and --each shows each in full");
    auto const tightest = std::ranges::min(group.worst_first, {}, [](located_summary each) {
      return headroom_of(each).value_or(INT64_MAX);
    });
    if (auto const headroom = headroom_of(tightest);
        headroom && tightest.trace != group.worst_first.front().trace) {
      _out << fmt::format("  Least headroom: {}, on {}\n", format_bytes(*headroom),
                          name_of(*tightest.trace));
    }
  }

  void print_series(trace_info const& latest) {
    std::vector<located_summary> dumps;
    for (auto const& trace : _answer.traces) {
      if (series_key(trace) == series_key(latest) && !trace.pools.empty())
        dumps.push_back(main_pool_of(trace));
    }
    std::ranges::sort(dumps, {}, [](located_summary each) { return each.trace->dump; });
    _out << fmt::format("\nThe dumps of {}, oldest first:\n", name_of(latest));
    print_rows(dumps, dumps.front().pool->peak_bytes, "vs first");
  }

  void print_holders(located_summary worst) {
    auto rows = worst.pool->at_peak;
    if (rows.empty()) return;
    // The rows may already end in one for the rest, whose text counts them.
    auto const has_rest = std::ranges::count(rows, row_kind::other, &site_row::kind) > 0;
    for (auto& row : rows) {
      if (row.kind == row_kind::other) row.kind = row_kind::site;
    }
    keep_top(rows, shown_sites + (rows.size() == shown_sites + 1 ? 1 : 0), add_row);
    if (has_rest && rows.back().kind == row_kind::other) rows.back().site = "other";
    _out << fmt::format("\nAt the peak of {}:\n", name_of(*worst.trace));
    if (auto const& split = worst.pool->purpose; tells_much(split) && !is_by(_answer, "category")) {
      auto const when = in_phase(split->during);
      print_paragraph(_out,
                      fmt::format("  {}{}{}.", name_shares(*split), when.empty() ? "" : ", ", when),
                      "  ");
    }
    print_breakdown(_out, rows, worst.pool->peak_bytes);
  }

  void print_losses() {
    std::vector<std::string> lines;
    auto const report = [&](std::string_view what, auto holds) {
      auto found = traces_where(holds);
      if (!found.empty()) lines.push_back(fmt::format("{}: {}", what, name_all(found)));
      return found;
    };
    auto const failed = report("Could not be read", [](auto const& trace) {
      return trace.status == trace_status::failed;
    });
    for (auto const* trace : std::views::take(failed, shown_failures)) {
      std::string_view error = trace->error;
      if (error.starts_with(_folder)) error.remove_prefix(_folder.size());
      lines.push_back("  " + for_terminal(error));
    }
    report("Partial, so the real peak may be higher",
           [](auto const& trace) { return trace.status == trace_status::partial; });
    report("Peaks in doubt (--each says why)", [](auto const& trace) {
      return trace.status == trace_status::complete && trace.peak_doubt != doubt::none;
    });
    report("Nothing to show (--each says why)", [](auto const& trace) {
      return trace.status != trace_status::failed && trace.pools.empty();
    });
    report("Estimates or bounds (--each says why)",
           [](auto const& trace) { return !trace.pools.empty() && !trace.remark.empty(); });
    for (auto const& line : {missing_ranks_text(_answer), missing_shards_text(_answer)}) {
      if (!line.empty()) lines.push_back(line);
    }

    std::map<std::string_view, std::int64_t> affected;
    for (auto const& trace : _answer.traces) {
      for (auto const& problem : trace.problems) ++affected[problem.name];
    }
    std::vector<std::string> problems;
    problems.reserve(affected.size());
    for (auto const& [name, traces] : affected)
      problems.push_back(fmt::format("{} in {}", name, format_count(traces, "trace")));
    if (!problems.empty())
      lines.push_back(fmt::format("Skipped, repaired or assumed: {}", fmt::join(problems, ", ")));
    if (!lines.empty()) _out << fmt::format("\n{}\n", fmt::join(lines, "\n"));
  }

  std::ostream& _out;
  summaries const& _answer;
  std::string_view _folder = common_folder(_answer);
};

}  // namespace

bool needs_overview(result<pool_summary> const& answer) {
  constexpr std::size_t a_few = 4;
  auto const ranked = std::ranges::count_if(
      answer.traces, [](auto const& trace) { return trace.rank.has_value(); });
  return ranked > 1 || answer.traces.size() > a_few || answer.traces.empty();
}

void write_overview(std::ostream& out, result<pool_summary> const& answer) {
  overview{out, answer}.print();
}

}  // namespace memprof::questions
