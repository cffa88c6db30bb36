#include "questions/answers.hpp"
#include "questions/growth/fields.hpp"

namespace memprof {

using namespace questions;

namespace {

constexpr std::size_t shown_steps = 6;
constexpr std::size_t shown_job_leaks = 5;

std::string describe_source(pool_growth const& pool) {
  auto const steps = format_count(pool.steps, unit_of(pool));
  switch (pool.source) {
    case step_source::step_ids: return steps + ", as the file marks them";
    case step_source::optimizer:
      return fmt::format("{}, each ending with {}", steps, pool.step_mark);
    case step_source::repetition:
      return fmt::format("{}, found from the repetition of {}", steps, pool.step_mark);
    case step_source::time:
      return steps +
             " with equally many events, each taken at its lowest level, since nothing repeats "
             "evenly";
    case step_source::numbered_dumps:
      return steps + ", across the series of dumps that this one ends";
    default: return steps + ", taken as a series that this one ends";
  }
}

void print_levels(std::ostream& out, pool_growth const& pool) {
  text_table table{{std::string{unit_of(pool)}, "at its end", "change", "peak", "reserved"}};
  auto const& levels = pool.levels;
  for (std::size_t i = 0; i < levels.size(); ++i) {
    if (levels.size() > shown_steps + 1 && i == shown_steps / 2) {
      table.add({"...", "", "", "", ""});
      i = levels.size() - shown_steps / 2;
    }
    auto const change = i == 0 ? 0 : levels[i].end_bytes - levels[i - 1].end_bytes;
    table.add({format_count(levels[i].step), format_bytes(levels[i].end_bytes),
               i == 0 ? "" : format_change(change), format_bytes(levels[i].peak_bytes),
               levels[i].reserved_bytes ? format_bytes(*levels[i].reserved_bytes) : ""});
  }
  table.print_filled(out);
}

void print_sites(std::ostream& out, pool_growth const& pool, std::size_t top) {
  auto const shown = top == 0 ? pool.sites.size() : std::min(top, pool.sites.size());
  text_table table{
      {fmt::format("a {}", unit_of(pool)), "in all", "blocks", "<", "<category", "<allocated by"}};
  for (auto const& site : std::span{pool.sites}.first(shown)) {
    table.add({site.bytes_per_step > 0 ? format_bytes(site.bytes_per_step) : "-",
               format_bytes(site.gained_bytes),
               site.gained_blocks ? format_count(*site.gained_blocks) : "-",
               std::string{name_among(site.cause, "leak", "larger blocks, not more",
                                      "replaces other blocks", "freed later",
                                      "emptied now and then", "levelled off")},
               site.purpose == category::unknown ? "-" : std::string{name_of(site.purpose)},
               site.site});
  }
  table.print_filled(out);
  print_rest(out, pool.sites.size(), shown, "--top 0 shows all");
}

void print_job_leaks(std::ostream& out, trace_list const& traces, std::span<job_leak const> leaks) {
  text_table table{{"up to", "<fastest on", "<ranks", "<allocated by"}};
  for (auto const& leak : std::views::take(leaks, shown_job_leaks)) {
    table.add({format_rate(*leak.pool, leak.site->bytes_per_step),
               traces.name_pool(*leak.trace, leak.pool->name), format_ranges(leak.ranks),
               leak.site->site});
  }
  table.print_filled(out, "\nLeaks in all pools:");
  print_rest(out, leaks.size(), shown_job_leaks, "--format csv lists them");
}

void print_census(std::ostream& out, trace_list const& traces,
                  std::span<located<pool_growth> const> pools) {
  std::map<growth_verdict, std::vector<located<pool_growth>>> by_verdict;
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
    out << name_among(verdict, "Leaking", "Piling up", "Rising reserved bytes", "Rising peak",
                      "Steady", "Cannot tell")
        << ": " << names << '\n';
  }
}

}  // namespace

void write(std::ostream& out, result<pool_growth> const& answer, output_format format,
           std::size_t top) {
  if (write_data(out, answer, format)) return;
  trace_list const traces{answer};
  auto const pools = most_alarming_first(answer);
  if (pools.empty()) {
    traces.print_why_empty(out);
    return;
  }
  auto const [trace, pool] = pools.front();
  auto const drawn = conclude(answer);
  print_paragraph(out, drawn.findings.front().text);
  out << '\n';
  print_heading(out, *trace);
  if (!pool->levels.empty()) {
    out << "  " << for_terminal(describe_source(*pool)) << '\n';
    print_levels(out, *pool);
  }
  if (!pool->sites.empty()) print_sites(out, *pool, top);
  if (pools.size() > 1) {
    if (pools[1].pool->verdict == growth_verdict::leak) {
      print_job_leaks(out, traces, all_leaks(answer));
    }
    print_census(out, traces, pools);
  }
  for (auto const& advice : drawn.advice) {
    if (advice.command.empty()) out << '\n' << advice.text << '\n';
  }
  print_next_commands(out, drawn.advice);
  traces.print_caveats(out, *trace);
}

}  // namespace memprof
