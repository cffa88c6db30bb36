#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "analysis/leaks.hpp"
#include "writers/fields.hpp"
#include "writers/growth.hpp"
#include "writers/text_findings.hpp"

namespace memprof::writers {
namespace {

constexpr std::size_t shown_steps = 6;
constexpr std::size_t shown_job_leaks = 5;
constexpr std::size_t convincing_steps = 6;

struct located_pool {
  trace_info const* trace;
  pool_growth const* pool;
};

/// By alarm; then those on a GPU, the judged, the soonest to run out, the fastest growing, the
/// largest.
std::vector<located_pool> worst_first(result<pool_growth> const& answer) {
  std::vector<located_pool> pools;
  for (auto const& trace : answer.traces) {
    for (auto const& pool : trace.pools) pools.push_back({&trace, &pool});
  }
  std::ranges::stable_sort(pools, {}, [](located_pool each) {
    auto const& pool = *each.pool;
    return std::tuple{std::min(pool.verdict, growth_verdict::steady),
                      !analysis::is_gpu_pool(pool.name),
                      pool.verdict,
                      pool.steps_left.value_or(INT64_MAX),
                      -pool.leaked_bytes_per_step,
                      -pool.peak_bytes_per_step,
                      pool.levels.empty() ? 0 : -pool.levels.back().peak_bytes};
  });
  return pools;
}

std::string_view unit_of(pool_growth const& pool) {
  return pool.source == step_source::dumps ? "dump" : "step";
}

std::string rate(pool_growth const& pool, std::int64_t bytes) {
  return fmt::format("{} a {}", format_bytes(bytes), unit_of(pool));
}

std::string outlook(pool_growth const& pool) {
  if (pool.ran_out) return " It then ran out of memory.";
  if (!pool.steps_left) return {};
  auto const capacity = format_bytes(*pool.capacity_bytes);
  if (*pool.steps_left == 0) return fmt::format(" Its {} leave no room for more.", capacity);
  return fmt::format(" At that rate it fills its {} within {}.", capacity,
                     format_count(*pool.steps_left + 1, unit_of(pool)));
}

std::string say_steady(trace_list const& traces, std::span<located_pool const> pools,
                       std::string_view where) {
  auto const& pool = *pools.front().pool;
  auto const untold = std::ranges::count_if(
      pools, [](located_pool each) { return each.pool->verdict == growth_verdict::unknown; });
  auto const steady = std::ssize(pools) - untold;
  // Without stacks, what repeats may be layers.
  auto const unit = pool.source == step_source::repetition ? "repetition" : unit_of(pool);
  auto const text = steady == 1
                        ? fmt::format("No leak on {} in {}.", where, format_count(pool.steps, unit))
                        : fmt::format("No leak in {}.", format_count(steady, "pool"));
  if (untold > 0)
    return fmt::format("{} {} could not be judged.", text, format_count(untold, "other pool"));
  return traces.has_gaps() ? text + " But some of the input is missing." : text;
}

std::string conclusion(trace_list const& traces, std::span<located_pool const> pools) {
  auto const& pool = *pools.front().pool;
  auto const where = traces.name_pool(*pools.front().trace, pool.name);
  switch (pool.verdict) {
    case growth_verdict::leak: {
      auto const& top = pool.sites.front();
      auto const part = top.bytes_per_step == pool.leaked_bytes_per_step
                            ? "all"
                            : format_share(top.bytes_per_step, pool.leaked_bytes_per_step);
      auto const source = top.kind == row_kind::site
                              ? fmt::format("{} of it from {}", part, for_terminal(top.site))
                              : "but the file does not pin it on one site";
      return fmt::format("{} leaks {}, {}.{}", where, rate(pool, pool.leaked_bytes_per_step),
                         source, outlook(pool));
    }
    case growth_verdict::rising_peak:
      return fmt::format(
          "No leak, but the peak of {} rises by {}{}, as larger batches would cause.{}", where,
          rate(pool, pool.peak_bytes_per_step), pool.sites.empty() ? " over a flat floor" : "",
          outlook(pool));
    case growth_verdict::steady: return say_steady(traces, pools, where);
    default: return fmt::format("Cannot tell whether {} leaks: {}.", where, pool.why_unknown);
  }
}

std::string describe_source(pool_growth const& pool) {
  auto const steps = format_count(pool.steps, unit_of(pool));
  switch (pool.source) {
    case step_source::step_ids: return steps + ", as the file marks them";
    case step_source::optimizer:
      return fmt::format("{}, each ending with {}", steps, pool.step_mark);
    case step_source::repetition:
      return fmt::format("{}, found from the repetition of {}", steps, pool.step_mark);
    case step_source::numbered_dumps:
      return steps + ", across the series of dumps that this one ends";
    default: return steps + ", taken as a series that this one ends";
  }
}

void print_levels(std::ostream& out, pool_growth const& pool) {
  text_table table{{std::string{unit_of(pool)}, "at its end", "change", "peak"}};
  auto const& levels = pool.levels;
  for (std::size_t i = 0; i < levels.size(); ++i) {
    if (levels.size() > shown_steps + 1 && i == shown_steps / 2) {
      table.add({"...", "", "", ""});
      i = levels.size() - shown_steps / 2;
    }
    auto const change = i == 0 ? 0 : levels[i].end_bytes - levels[i - 1].end_bytes;
    table.add({format_count(levels[i].step), format_bytes(levels[i].end_bytes),
               i == 0 ? "" : (change > 0 ? "+" : "") + format_bytes(change),
               format_bytes(levels[i].peak_bytes)});
  }
  table.drop_blank_columns();
  out << '\n';
  table.print(out);
}

void print_sites(std::ostream& out, pool_growth const& pool, std::size_t top) {
  auto const shown = top == 0 ? pool.sites.size() : std::min(top, pool.sites.size());
  text_table table{{fmt::format("a {}", unit_of(pool)), "in all", "blocks", "<", "<kept by"}};
  for (auto const& site : std::span{pool.sites}.first(shown)) {
    table.add({format_bytes(site.bytes_per_step), format_bytes(site.gained_bytes),
               site.gained_blocks ? format_count(*site.gained_blocks) : "-",
               std::string{name_among(site.cause, "leak", "larger blocks, not more",
                                      "replaces other blocks", "freed later")},
               site.site});
  }
  table.drop_blank_columns();
  out << '\n';
  table.print(out);
  if (shown < pool.sites.size()) {
    out << "  and " << pool.sites.size() - shown << " more; --top 0 shows all\n";
  }
}

void print_job_leaks(std::ostream& out, trace_list const& traces,
                     std::span<analysis::job_leak const> leaks) {
  text_table table{{"up to", "<fastest on", "<ranks", "<kept by"}};
  for (auto const& leak : leaks.first(std::min(leaks.size(), shown_job_leaks))) {
    table.add({rate(*leak.pool, leak.site->bytes_per_step),
               traces.name_pool(*leak.trace, leak.pool->name), format_ranges(leak.ranks),
               leak.site->site});
  }
  table.drop_blank_columns();
  out << "\nLeaks in all pools:\n";
  table.print(out);
  if (leaks.size() > shown_job_leaks) {
    out << "  and " << leaks.size() - shown_job_leaks << " more; --format csv lists them\n";
  }
}

void print_census(std::ostream& out, trace_list const& traces,
                  std::span<located_pool const> pools) {
  std::map<growth_verdict, std::vector<located_pool>> by_verdict;
  for (auto const each : pools) by_verdict[each.pool->verdict].push_back(each);
  out << '\n';
  for (auto const& [verdict, members] : by_verdict) {
    auto names = traces.name_pool(*members.front().trace, members.front().pool->name);
    if (members.size() > 1) {
      std::set<trace_info const*> owners;
      for (auto const each : members) owners.insert(each.trace);
      names = format_count(std::ssize(members), "pool");
      if (traces.is_job())
        names += " of " + trace_list::name_all(std::vector(owners.begin(), owners.end()));
    }
    out << name_among(verdict, "Leaking", "Rising peak", "Steady", "Cannot tell") << ": " << names
        << '\n';
  }
}

void print_advice(std::ostream& out, located_pool worst) {
  auto const& pool = *worst.pool;
  if (pool.verdict == growth_verdict::unknown) {
    out << "\nRecord three steps or more, or give three dumps or more of one process.\n";
  } else if (pool.verdict != growth_verdict::steady && !pool.capacity_bytes && !pool.ran_out) {
    out << "\nWith --capacity SIZE, this also says when the device will be full.\n";
  }
  if (pool.source == step_source::repetition && pool.verdict < growth_verdict::steady) {
    out << "\nNo steps are marked. If what repeats here is a layer, this is only a forward pass.\n";
  }
  if (pool.verdict != growth_verdict::leak) return;
  if (pool.levels.size() < convincing_steps) {
    out << "\nIn so short a run, a cache that is filling looks the same. Record more to be sure.\n";
  }
  out << "\nLook for a list or a cache that keeps those tensors, or a loss kept with its graph.\n"
         "For their whole stacks, add --by stack.\n";
}

}  // namespace

growth_headline headline(result<pool_growth> const& answer) {
  auto const pools = worst_first(answer);
  if (pools.empty()) return {};
  return {pools.front().trace, pools.front().pool, conclusion(trace_list{answer}, pools)};
}

void write_text(std::ostream& out, result<pool_growth> const& answer, std::size_t top) {
  trace_list const traces{answer};
  auto const pools = worst_first(answer);
  if (pools.empty()) {
    traces.print_why_empty(out);
    return;
  }
  auto const [trace, pool] = pools.front();
  print_paragraph(out, conclusion(traces, pools));
  out << '\n';
  print_heading(out, *trace);
  if (!pool->levels.empty()) {
    out << "  " << for_terminal(describe_source(*pool)) << '\n';
    print_levels(out, *pool);
  }
  if (!pool->sites.empty()) print_sites(out, *pool, top);
  if (pools.size() > 1) {
    if (pools[1].pool->verdict == growth_verdict::leak) {
      print_job_leaks(out, traces, analysis::all_leaks(answer));
    }
    print_census(out, traces, pools);
  }
  print_advice(out, pools.front());
  traces.print_caveats(out, *trace);
}

}  // namespace memprof::writers
