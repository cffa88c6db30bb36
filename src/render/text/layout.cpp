#include "render/text/layout.hpp"

#include <fmt/format.h>

#include <cmath>
#include <map>
#include <numeric>
#include <set>

#include "render/escape.hpp"
#include "render/located.hpp"

namespace memprof::render {
namespace {

/// `part / whole` of `steps`, rounded, but never nothing for something.
int scaled(std::int64_t part, std::int64_t whole, int steps) {
  if (part <= 0 || whole <= 0) return 0;
  auto const exact = static_cast<double>(part) / static_cast<double>(whole) * steps;
  return std::clamp(static_cast<int>(std::lround(exact)), 1, steps);
}

/// Cells that differ never come to look alike.
void shorten_column(std::vector<std::vector<std::string>>& rows, std::size_t column,
                    std::size_t width) {
  std::map<std::string, std::set<std::string>> meanings;
  for (auto const& row : rows) meanings[with_shorter_path(row[column], width)].insert(row[column]);
  for (auto& row : rows) {
    auto shorter = with_shorter_path(row[column], width);
    if (meanings[shorter].size() == 1) row[column] = std::move(shorter);
  }
}

}  // namespace

std::string format_bytes(std::int64_t bytes) {
  if (bytes > -1024 && bytes < 1024) return fmt::format("{} B", bytes);
  constexpr std::array units{"KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
  auto value = static_cast<double>(bytes) / 1024;
  std::size_t unit = 0;
  for (; std::abs(value) >= 1023.95; ++unit) value /= 1024;
  return fmt::format("{:.{}f} {}", value, std::abs(value) < 99.995 ? 2 : 1, units[unit]);
}

std::string format_duration(std::int64_t nanoseconds) {
  auto const value = static_cast<double>(nanoseconds);
  if (std::abs(value) >= 1e10) return fmt::format("{:.3f} s", value / 1e9);
  if (std::abs(value) >= 1e6) return fmt::format("{:.3f} ms", value / 1e6);
  return fmt::format("{:.3f} us", value / 1e3);
}

std::string format_count(std::int64_t count) { return fmt::to_string(fmt::group_digits(count)); }

std::string format_count(std::int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", format_count(count), noun, count == 1 ? "" : "s");
}

std::string format_share(std::int64_t part, std::int64_t whole) {
  if (whole <= 0) return "-";
  auto const percent = 100 * static_cast<double>(part) / static_cast<double>(whole);
  return part > 0 && percent < 0.05 ? "<0.1%" : fmt::format("{:.1f}%", percent);
}

std::string bar(std::int64_t part, std::int64_t whole, int width) {
  std::string text;
  for (int cell = scaled(part, whole, width); cell > 0; --cell) text += "█";
  return text;
}

std::string format_ranges(std::vector<std::int64_t> numbers) {
  constexpr std::size_t max_length = 60;
  sort_unique(numbers);
  std::string text;
  for (auto first = numbers.begin(); first != numbers.end();) {
    if (text.size() > max_length) return fmt::format("{} and {} more", text, numbers.end() - first);
    auto last = first;
    while (last + 1 != numbers.end() && last[1] == *last + 1) ++last;
    text += fmt::format("{}{}", text.empty() ? "" : ", ", *first);
    if (last != first) text += fmt::format("-{}", *last);
    first = last + 1;
  }
  return text;
}

std::string name_ranks(std::vector<std::int64_t> ranks) {
  sort_unique(ranks);
  if (ranks.size() == 1) return fmt::format("rank {}", ranks.front());
  if (ranks.empty()) return "no rank";
  auto const stride = ranks[1] - ranks[0];
  auto const breaks_stride = [stride](std::int64_t a, std::int64_t b) { return b - a != stride; };
  if (ranks.size() > 4 && stride > 1 &&
      std::ranges::adjacent_find(ranks, breaks_stride) == ranks.end()) {
    return fmt::format("ranks {}, {} ... {}", ranks[0], ranks[1], ranks.back());
  }
  return "ranks " + format_ranges(std::move(ranks));
}

std::vector<std::int64_t> narrowed(std::span<std::int64_t const> levels, std::size_t count) {
  std::vector<std::int64_t> highest(std::min(count, levels.size()));
  for (std::size_t i = 0; i < levels.size(); ++i) {
    auto& column = highest[i * highest.size() / levels.size()];
    column = std::max(column, levels[i]);
  }
  return highest;
}

void draw_chart(std::ostream& out, std::span<std::int64_t const> levels,
                std::string_view first_time, std::string_view last_time, int rows) {
  constexpr std::array eighths{" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
  auto const top = std::ranges::max(levels);
  for (int row = rows - 1; row >= 0; --row) {
    std::string label = row == 0 ? "0" : "";
    if (row == rows - 1) label = format_bytes(top);
    std::string line;
    for (auto const level : levels) {
      line += eighths[static_cast<std::size_t>(
          std::clamp(scaled(level, top, 8 * rows) - 8 * row, 0, 8))];
    }
    line.erase(line.find_last_not_of(' ') + 1);
    out << fmt::format("  {:>10} │{}\n", label, painted(out, tone::accent, line));
  }
  out << fmt::format("{:14}{}{:>{}}\n", "", first_time, last_time,
                     levels.size() - std::min(levels.size(), first_time.size()));
}

text_table::text_table(std::vector<std::string> headings) : _widths(headings.size()) {
  for (auto& heading : headings) {
    _left.push_back(heading.starts_with('<'));
    if (_left.back()) heading.erase(0, 1);
  }
  add(std::move(headings));
}

void text_table::add(std::vector<std::string> cells) {
  cells.resize(_widths.size());
  for (std::size_t column = 0; column < cells.size(); ++column) {
    cells[column] = for_terminal(cells[column]);
    _widths[column] = std::max(_widths[column], width_of(cells[column]));
  }
  _rows.push_back(std::move(cells));
}

void text_table::drop_blank_columns() {
  for (auto column = _widths.size(); column-- > 0;) {
    auto const is_blank = [column](auto const& row) {
      return row[column].empty() || row[column] == "-";
    };
    if (!std::all_of(_rows.begin() + 1, _rows.end(), is_blank)) continue;
    auto const erase_from = [column](auto& cells) {
      cells.erase(cells.begin() + static_cast<std::ptrdiff_t>(column));
    };
    std::ranges::for_each(_rows, erase_from);
    erase_from(_widths);
    erase_from(_left);
  }
}

void text_table::fit(std::size_t columns) {
  // From the right, where sites and files stand.
  for (auto column = _widths.size(); column-- > 0;) {
    auto const needed = std::reduce(_widths.begin(), _widths.end(), 2 * _widths.size());
    if (needed <= columns || !_left[column]) continue;
    shorten_column(_rows, column, _widths[column] - std::min(_widths[column], needed - columns));
    _widths[column] = 0;
    for (auto const& row : _rows)
      _widths[column] = std::max(_widths[column], width_of(row[column]));
  }
}

void text_table::print(std::ostream& out) {
  if (auto const columns = style_of(out).columns) fit(columns);
  for (auto const& cells : _rows) {
    std::string line;
    for (std::size_t column = 0; column < cells.size(); ++column) {
      auto const padding = _widths[column] - width_of(cells[column]);
      line.append(2 + (_left[column] ? 0 : padding), ' ').append(cells[column]);
      line.append(_left[column] ? padding : 0, ' ');
    }
    line.erase(line.find_last_not_of(' ') + 1);
    out << (&cells == _rows.data() ? painted(out, tone::faint, line) : line) << '\n';
  }
}

std::string format_change(std::int64_t bytes) {
  return (bytes > 0 ? "+" : "") + format_bytes(bytes);
}

std::string format_change(std::int64_t part, std::int64_t whole) {
  auto share = format_share(std::abs(part), whole);
  if (whole <= 0 || part == 0 || share.starts_with('<')) return share;
  return (part > 0 ? "+" : "-") + share;
}

std::string optional_bytes(std::optional<std::int64_t> bytes) {
  return bytes ? format_bytes(*bytes) : "-";
}

void print_rest(std::ostream& out, std::size_t rows, std::size_t shown, std::string_view hint) {
  if (rows > shown) out << "  and " << rows - shown << " more; " << hint << '\n';
}

void text_table::print_filled(std::ostream& out, std::string_view heading) {
  drop_blank_columns();
  out << heading << '\n';
  print(out);
}

}  // namespace memprof::render
