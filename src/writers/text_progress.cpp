#include <fmt/format.h>

#include <algorithm>

#include "writers/text_job.hpp"
#include "writers/text_layout.hpp"

namespace memprof::writers {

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

}  // namespace memprof::writers
