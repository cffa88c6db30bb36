#include "report/data/page.hpp"

#include <sstream>

#include "render/gzip.hpp"

namespace memprof::page {
namespace {

void append_base64(std::string& out, std::string_view bytes) {
  constexpr std::string_view digits =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  for (std::size_t at = 0; at < bytes.size(); at += 3) {
    auto const group = bytes.substr(at, 3);
    std::uint32_t bits = 0;
    for (std::size_t i = 0; i < 3; ++i) {
      bits = bits << 8 | (i < group.size() ? static_cast<unsigned char>(group[i]) : 0U);
    }
    for (std::size_t i = 0; i < 4; ++i) {
      out += i <= group.size() ? digits[bits >> (18 - 6 * i) & 63] : '=';
    }
  }
}

/// In base64, nothing that a trace holds can be taken for markup.
void append_data(std::string& page, std::string_view id, auto write_json) {
  std::ostringstream json;
  write_json(json);
  page += fmt::format(R"(<script type="application/gzip;base64" id="{}">)", id);
  append_base64(page, gzip(json.view()));
  page += "</script>\n";
}

}  // namespace

std::string page_of(std::span<run_survey const> runs, diff_result const* changes,
                    source_files& sources) {
  std::string page{page_source()};
  page_names names;
  for (std::size_t side = 0; side < runs.size(); ++side) {
    auto const& run = runs[side];
    for (std::size_t i = 0; i < run.views.size(); ++i) {
      if (run.views[i].empty()) continue;
      append_data(page, fmt::format("pools-{}-{}", side, i), [&](std::ostream& out) {
        write_pools(out, run.job.traces[i], run.views[i], names);
      });
    }
  }
  // Last, so that a page that was cut on its way says so.
  append_data(page, "index",
              [&](std::ostream& out) { write_index(out, runs, changes, names, sources); });
  return page + "</body>\n</html>\n";
}

}  // namespace memprof::page
