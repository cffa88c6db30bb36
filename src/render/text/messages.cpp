#include <fmt/format.h>

#include <set>

#include "memprof/text.hpp"
#include "render/escape.hpp"
#include "render/located.hpp"
#include "render/text/layout.hpp"

namespace memprof {

using namespace render;

std::string printable(std::string_view text) { return for_terminal(text); }

std::string progress_line(progress const& state, double seconds_so_far) {
  auto const read = static_cast<std::int64_t>(state.bytes_read);
  auto const total = static_cast<std::int64_t>(state.total_bytes);
  auto const rate = static_cast<double>(read) / std::max(seconds_so_far, 1e-3);
  auto const speed = format_bytes(static_cast<std::int64_t>(rate)) + "/s";
  if (read > total || total == 0) return fmt::format("{} read, {}", format_bytes(read), speed);

  constexpr std::int64_t width = 14;
  auto const filled = static_cast<std::size_t>(width * read / total);
  auto line = fmt::format("[{:<{}}] {} of {}, {}", std::string(filled, '#'), width,
                          format_bytes(read), format_bytes(total), speed);
  if (state.traces > 1) line += fmt::format(", {}/{}", state.traces_done, state.traces);
  if (read == total) return line + ", analysing";
  if (read == 0) return line;
  auto const left =
      static_cast<std::int64_t>(std::min(static_cast<double>(total - read) / rate, 59'999.0)) + 1;
  return line + fmt::format(", {}:{:02} left", left / 60, left % 60);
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
  if (has_problem(trace, model::problem::no_gpu_events)) {
    text.append(text.empty() ? "" : " ")
        .append("The GPU's memory is missing: it was at work, but only the host's is recorded.");
  }
  return text;
}

std::string missing_ranks_text(job_info const& answer) {
  auto const& missing = answer.missing_ranks;
  if (missing.empty()) return {};
  return fmt::format("No trace of {} {}", missing.size() == 1 ? "rank" : "ranks",
                     format_ranges(missing));
}

std::string missing_shards_text(job_info const& answer) {
  if (!answer.shards || answer.shards->is_whole()) return {};
  std::set const held(answer.shards->held.begin(), answer.shards->held.end());
  std::vector<std::int64_t> missing;
  for (std::int64_t index = 0; index < answer.shards->count; ++index) {
    if (!held.contains(index)) missing.push_back(index);
  }
  return fmt::format("Only part of the job: of {} shards, missing {}", answer.shards->count,
                     format_ranges(missing));
}

}  // namespace memprof
