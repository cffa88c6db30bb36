#include "questions/answers.hpp"
#include "questions/listings/fields.hpp"
#include "render/text/purposes.hpp"

namespace memprof {

using namespace questions;

namespace {

template <typename Pool, typename PrintPool>
void print_pools(std::ostream& out, result<Pool> const& answer, PrintPool print_pool) {
  print_traces(out, answer, [&](trace_result<Pool> const& trace) {
    for (auto const& pool : trace.pools) {
      out << '\n' << painted(out, tone::strong, pool_title(pool.name)) << ": ";
      print_pool(trace, pool);
    }
  });
}

std::string address_text(block const& each) {
  if (!each.instruction.empty()) return std::string{each.instruction};
  return each.address ? fmt::format("{:#x}", *each.address) : "-";
}

void print_blocks(std::ostream& out, trace_info const& trace, block_list const& list,
                  std::int64_t unknown_origin_bytes) {
  bool const has_tensors =
      std::ranges::any_of(list.blocks, [](block const& b) { return !b.shape.empty(); });
  // A line has no room for both.
  bool const has_freers = !has_tensors && std::ranges::any_of(list.blocks, [](block const& b) {
    return !b.freed_by.empty() && b.freed_by != "unknown";
  });
  std::vector<std::string> headings{"bytes",     "allocated", "freed", "address",
                                    "<category", "<tensor",   "<site", "<freed by"};
  bool const has_purposes = std::ranges::any_of(
      list.blocks, [](block const& b) { return b.purpose != category::unknown; });
  bool const is_plan = !list.blocks.empty() && !list.blocks.front().instruction.empty();
  if (is_plan) headings[3] = "<instruction";
  auto const shown = [&](std::vector<std::string> cells) {
    cells.resize(headings.size());
    if (!has_tensors) cells.erase(cells.end() - 3);
    if (!has_freers) cells.pop_back();
    if (!has_purposes) cells.erase(cells.begin() + 4);
    return cells;
  };
  text_table table{shown(headings)};
  for (auto const& each : list.blocks) {
    table.add(shown({format_bytes(each.bytes), format_time(trace, each.alloc_time_ns, "before"),
                     (each.fate == block_fate::free_lost ? "by " : "") +
                         format_time(trace, each.free_time_ns, "not yet"),
                     address_text(each), std::string{name_of(each.purpose)},
                     fmt::format("{}{}", each.type, each.shape), std::string{each.site},
                     std::string{each.freed_by}}));
  }
  if (list.omitted_blocks > 0) {
    table.add(shown(
        {format_bytes(list.omitted_bytes), "", "", "", "", "",
         fmt::format("other ({} more; --top 0 lists all)", format_count(list.omitted_blocks))}));
  }
  if (unknown_origin_bytes > 0) {
    table.add(shown({format_bytes(unknown_origin_bytes), "", "", "", "", "",
                     "unknown (the trace lacks their allocations)"}));
  }
  if (!list.blocks.empty() || unknown_origin_bytes > 0) table.print(out);
}

}  // namespace

void write(std::ostream& out, result<pool_live> const& answer, output_format format) {
  if (write_data(out, answer, format)) return;
  print_pools(out, answer, [&](trace_info const& trace, pool_live const& pool) {
    out << format_bytes(pool.live_bytes)
        << (pool.only
                ? fmt::format(" of {} live", *pool.only == category::unknown ? "unknown purpose"
                                                                             : noun_of(*pool.only))
                : " live");
    out << (pool.time_ns ? " as of the event at " + format_time(trace, pool.time_ns) : "") << '\n';
    if (pool.listed) {
      print_blocks(out, trace, *pool.listed, unlisted_bytes(pool));
    } else {
      print_breakdown(out, pool.sites, pool.live_bytes);
    }
    if (!pool.purpose) return;
    auto shown = *pool.purpose;
    // Of one category, only how it was found is news, unless there is none of it.
    if (pool.only && pool.live_bytes > 0)
      std::erase_if(shown.notes, [](auto note) { return note > purpose_note::older_by_total; });
    print_purpose_notes(out, shown);
  });
}

void write(std::ostream& out, result<pool_sites> const& answer, output_format format) {
  if (write_data(out, answer, format)) return;
  print_pools(out, answer, [&](trace_info const& /*trace*/, pool_sites const& pool) {
    std::int64_t net = 0;
    text_table table{{"net", "allocated", "freed", "allocs", "frees", "<site"}};
    for (auto const& row : pool.sites) {
      net += row.net_bytes();
      table.add({format_change(row.net_bytes()), format_bytes(row.allocated_bytes),
                 format_bytes(row.freed_bytes), format_count(row.allocs), format_count(row.frees),
                 row.site});
    }
    out << "net change " << format_change(net) << '\n';
    if (!pool.sites.empty()) table.print(out);
  });
}

void write(std::ostream& out, result<pool_blocks> const& answer, output_format format) {
  if (write_data(out, answer, format)) return;
  print_pools(out, answer, [&](trace_info const& trace, pool_blocks const& pool) {
    out << format_count(std::ssize(pool.listed.blocks) + pool.listed.omitted_blocks, "block")
        << '\n';
    print_blocks(out, trace, pool.listed, 0);
  });
}

void write(std::ostream& out, result<pool_timeline> const& answer, output_format format) {
  if (write_data(out, answer, format)) return;
  print_pools(out, answer, [&](trace_info const& trace, pool_timeline const& pool) {
    std::int64_t peak = 0;
    for (auto const& point : pool.samples) peak = std::max(peak, point.bytes);
    out << format_count(std::ssize(pool.samples), "sample") << ", peak " << format_bytes(peak)
        << '\n';
    text_table table{{"time", "bytes", "<"}};
    for (auto const& point : pool.samples) {
      table.add({format_time(trace, point.time_ns), format_bytes(point.bytes),
                 bar(point.bytes, peak, 50)});
    }
    table.print(out);
  });
}

}  // namespace memprof
