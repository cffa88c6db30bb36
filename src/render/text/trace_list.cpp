#include "render/text/trace_list.hpp"

#include <fmt/format.h>

#include "memprof/text.hpp"
#include "render/escape.hpp"
#include "render/text/layout.hpp"
#include "render/text/traces.hpp"

namespace memprof::render {

std::int64_t trace_list::readable() const {
  return std::ssize(_traces) -
         std::ranges::count(_traces, trace_status::failed, &trace_info::status);
}

bool trace_list::has_gaps() const {
  return !_job->missing_ranks.empty() ||
         std::ranges::count(_traces, trace_status::complete, &trace_info::status) <
             std::ssize(_traces);
}

std::string trace_list::name_pool(trace_info const& trace, std::string_view pool) const {
  if (!is_job()) return pool_title(pool);
  return fmt::format("{} of {}", pool_title(pool), name_all(std::array{&trace}));
}

std::string trace_list::name_all(std::span<trace_info const* const> traces) {
  if (traces.size() == 1 && traces.front()->rank) {
    return for_terminal(name_rank(*traces.front()->rank, traces.front()->process));
  }
  std::vector<std::int64_t> ranks;
  for (auto const* trace : traces) {
    if (trace->rank) {
      ranks.push_back(*trace->rank);
    } else if (traces.size() == 1) {
      return for_terminal(trace->path.substr(trace->path.rfind('/') + 1));
    } else {
      return format_count(std::ssize(traces), "trace");
    }
  }
  return name_ranks(ranks);
}

void trace_list::print_why_empty(std::ostream& out) const {
  auto const read = std::ranges::find_if(
      _traces, [](trace_info const* trace) { return trace->status != trace_status::failed; });
  if (read == _traces.end()) return;
  out << "Cannot tell: there are no memory events to go by.\n\n";
  print_heading(out, **read);
  print_caveats(out, **read);
}

void trace_list::print_caveats(std::ostream& out, trace_info const& shown) const {
  print_problems(out, shown);
  if (is_job() && has_gaps()) print_gaps(out);
}

void trace_list::print_gaps(std::ostream& out) const {
  out << '\n';
  for (auto const& [status, what] : {std::pair{trace_status::failed, "Could not be read"},
                                     std::pair{trace_status::partial, "Lost memory events"}}) {
    auto found = _traces;
    std::erase_if(found, [wanted = status](auto const* trace) { return trace->status != wanted; });
    if (!found.empty()) out << what << ": " << name_all(found) << '\n';
  }
  if (!_job->missing_ranks.empty()) out << missing_ranks_text(*_job) << '\n';
}

void print_paragraph(std::ostream& out, std::string_view text, std::string_view indent) {
  auto const of_terminal = style_of(out).columns;
  auto const columns = of_terminal == 0 ? 100 : std::clamp<std::size_t>(of_terminal, 40, 100);
  for (auto room = columns; text.size() > room; room = columns - indent.size()) {
    auto space = text.rfind(' ', room);
    if (space == std::string_view::npos || space <= indent.size()) space = text.find(' ', room);
    if (space == std::string_view::npos) break;
    out << text.substr(0, space) << '\n' << indent;
    text.remove_prefix(space + 1);
  }
  out << text << '\n';
}

}  // namespace memprof::render
