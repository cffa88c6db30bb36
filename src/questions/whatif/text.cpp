#include "questions/answers.hpp"
#include "questions/whatif/comparison.hpp"
#include "questions/whatif/fields.hpp"

namespace memprof {

using namespace questions;
using namespace questions::whatif;

namespace {

constexpr std::size_t shown_pools = 8;

/// After a late start there are two recorded rows, and a change must hold against both.
std::string change_text(std::int64_t bytes, pool_whatif const& pool) {
  auto const repacked = pool.settings[pool.baseline].unlimited_reserved_bytes;
  if (bytes == repacked) return "same";
  if (bytes > repacked) return "+" + format_share(bytes - repacked, repacked);
  auto const least = reserved_to_beat(pool);
  return bytes < least ? "-" + format_share(least - bytes, least) : "unclear";
}

/// `trace` gives times their meaning.
std::string fit_text(trace_info const& trace, setting_outcome const& outcome) {
  if (!outcome.fits) return "-";
  if (*outcome.fits) {
    return outcome.retries == 0 ? "yes" : "yes, with " + format_count(outcome.retries, "release");
  }
  if (!outcome.failure) return "no";
  if (!outcome.failure->time_ns) return "no: full at the start";
  return fmt::format("no: {} at {}", format_bytes(outcome.failure->requested_bytes),
                     format_time(trace, outcome.failure->time_ns));
}

void print_settings(std::ostream& out, trace_info const& trace, pool_whatif const& pool) {
  auto const& baseline = pool.settings[pool.baseline];
  text_table table{{"<setting", "<start", pool.limit_bytes ? "with no limit" : "peak reserved",
                    "change", "allocated", "<fits", "<confirmed"}};
  for (auto const& each : pool.settings) {
    table.add({each.setting + (each.is_recorded ? " (recorded)" : ""),
               std::string{baseline.start == replay_start::empty ? "" : name_of(each.start)},
               format_bytes(each.unlimited_reserved_bytes),
               each.is_recorded ? "" : change_text(each.unlimited_reserved_bytes, pool),
               pool.limit_bytes ? "" : format_bytes(each.peak_allocated_bytes),
               fit_text(trace, each), std::string{name_of(each.model)}});
  }
  table.drop_blank_columns();
  table.print(out);
}

void print_fidelity(std::ostream& out, pool_whatif const& pool) {
  auto const source = name_among(pool.source, "as the file states", "as its segments show",
                                 "as its addresses show", "assumed");
  out << fmt::format("\n  Recorded setting  {}, {}\n", pool.settings.front().setting, source);
  out << fmt::format("  Addresses         {} of {} reproduced{}\n",
                     format_count(pool.addresses_reproduced), format_count(pool.allocs),
                     pool.settings.front().start == replay_start::repacked
                         ? "; few can be, without the segments at the start"
                         : "");
  out << fmt::format("  Peak reserved     {} replayed, ",
                     format_bytes(pool.replayed_reserved_bytes));
  if (auto const recorded = pool.recorded_reserved_bytes) {
    out << (*recorded == pool.replayed_reserved_bytes ? "exactly as" : format_bytes(*recorded))
        << " recorded\n";
  } else {
    out << "none recorded\n";
  }
  out << fmt::format("  Tensors alone     {}{}\n", format_bytes(pool.needed_bytes),
                     pool.ooms > 0 ? ", with the request that failed" : "");
}

void print_details(std::ostream& out, trace_info const& trace, pool_whatif const& pool) {
  print_settings(out, trace, pool);
  print_fidelity(out, pool);
  if (!pool.caveats.empty()) out << '\n';
  for (auto const& caveat : pool.caveats) print_paragraph(out, "  - " + caveat, "    ");
}

void print_neediest(std::ostream& out, std::vector<located<pool_whatif>> pools) {
  std::ranges::stable_sort(pools, std::greater{}, [](located<pool_whatif> each) {
    return badness(each.pool->settings.front());
  });
  out << "\nThe fullest pools, with the recorded setting:\n";
  text_table table{{"rank", "<pool", "reserved", "<fits", "addresses", "<best setting", "<file"}};
  for (auto const& [trace, pool] : std::views::take(pools, shown_pools)) {
    auto const& recorded = pool->settings.front();
    table.add({trace->rank ? std::to_string(*trace->rank) : "-", pool->name,
               format_bytes(recorded.unlimited_reserved_bytes), fit_text(*trace, recorded),
               format_share(pool->addresses_reproduced, pool->allocs),
               pool->settings[pool->best].setting, trace->path.substr(trace->path.rfind('/') + 1)});
  }
  table.drop_blank_columns();
  table.print(out);
  if (pools.size() > shown_pools) {
    out << fmt::format("  and {} more; --rank chooses some, and --format csv lists all\n",
                       format_count(std::ssize(pools) - std::int64_t{shown_pools}));
  }
}

/// The traces of a job that its answer lacks, or has only part of.
void print_gaps(std::ostream& out, result<pool_whatif> const& answer) {
  std::map<std::string, std::vector<trace_info const*>> by_cause;
  for (auto const& trace : answer.traces) {
    if (trace.status == trace_status::failed) {
      by_cause["It could not be read."].push_back(&trace);
    } else if (trace.pools.empty()) {
      by_cause[trace.remark].push_back(&trace);
    } else if (trace.status == trace_status::partial) {
      by_cause["PARTIAL: memory events were lost."].push_back(&trace);
    }
  }
  for (auto const& [cause, traces] : by_cause) {
    out << '\n' << for_terminal(traces.front()->path);
    if (traces.size() > 1) out << " and " << format_count(std::ssize(traces) - 1, "other");
    out << ":\n";
    if (!cause.empty()) print_paragraph(out, "  " + for_terminal(cause), "  ");
  }
}

void print_nothing_replayed(std::ostream& out, result<pool_whatif> const& answer) {
  if (answer.traces.size() != 1) {
    out << "No trace could be replayed.\n";
    print_gaps(out, answer);
  } else if (trace_info trace = answer.traces.front(); trace.status != trace_status::failed) {
    print_paragraph(out, for_terminal(std::exchange(trace.remark, {})));
    out << '\n';
    print_heading(out, trace);
    print_problems(out, trace);
  }
}

}  // namespace

void write(std::ostream& out, result<pool_whatif> const& answer, output_format format) {
  if (write_data(out, answer, format)) return;
  auto const pools = all_pools(answer);
  if (pools.empty()) {
    print_nothing_replayed(out, answer);
    return;
  }
  auto const& trace = *pools.front().trace;
  auto const whole = whole_job(answer);
  auto const found = conclude(answer).findings;
  print_paragraph(out, found[0].text + ' ' + found[1].text);
  out << '\n';
  if (pools.size() == 1 || answer.traces.size() == 1) print_heading(out, trace);
  if (pools.size() == 1) {
    out << pool_title(whole.name) << '\n';
  } else {
    out << "The worst of " << format_count(std::ssize(pools), "pool") << " under each setting:\n";
  }
  print_details(out, trace, whole);
  if (pools.size() > 1) print_neediest(out, pools);
  answer.traces.size() == 1 ? print_problems(out, trace) : print_gaps(out, answer);
}

}  // namespace memprof
