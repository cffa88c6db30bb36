#pragma once

#include <cstdint>
#include <iosfwd>
#include <optional>
#include <ostream>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "render/text/style.hpp"

// The pieces that text output is made of.

namespace memprof::render {

inline constexpr std::size_t chart_columns = 64;

/// `643.5 KiB`
std::string format_bytes(std::int64_t bytes);
/// `5.544 ms`
std::string format_duration(std::int64_t nanoseconds);
/// `1,234`
std::string format_count(std::int64_t count);
/// `1 block`, `2 blocks`
std::string format_count(std::int64_t count, std::string_view noun);
/// `3, 8-15`. A very long list ends with how many more there are.
std::string format_ranges(std::vector<std::int64_t> numbers);
/// `rank 3`, `ranks 3, 8-15` or `ranks 1, 5 ... 509`.
std::string name_ranks(std::vector<std::int64_t> ranks);
/// `12.5%`
std::string format_share(std::int64_t part, std::int64_t whole);

/// A bar whose full `width` stands for `whole`.
std::string bar(std::int64_t part, std::int64_t whole, int width);

/// The highest of each of at most `count` equal runs of `levels`.
std::vector<std::int64_t> narrowed(std::span<std::int64_t const> levels, std::size_t count);

/// Columns of `levels` from 0 to their maximum, with both axes labelled.
void draw_chart(std::ostream& out, std::span<std::int64_t const> levels,
                std::string_view first_time, std::string_view last_time, int rows = 5);

/// An indented table. Cells are made printable here, so they may come straight from a trace.
class text_table {
 public:
  /// A heading that starts with `<` aligns its column left; the others align right.
  explicit text_table(std::vector<std::string> headings);

  void add(std::vector<std::string> cells);
  /// Removes the columns whose cells are all empty or `-`.
  void drop_blank_columns();
  /// On a terminal, it first shortens paths to fit.
  void print(std::ostream& out);

  /// Drops those columns, and prints the rest under a line.
  void print_filled(std::ostream& out, std::string_view heading = "");

 private:
  void fit(std::size_t columns);

  std::vector<bool> _left;
  std::vector<std::size_t> _widths;
  std::vector<std::vector<std::string>> _rows;
};

/// `+1.50 MiB`
std::string format_change(std::int64_t bytes);

/// `+12.5%`
std::string format_change(std::int64_t part, std::int64_t whole);

/// `-` if they are unknown.
std::string optional_bytes(std::optional<std::int64_t> bytes);

/// Ends a list of which only the first `shown` rows were printed. `hint` says how to see the rest.
void print_rest(std::ostream& out, std::size_t rows, std::size_t shown, std::string_view hint);

}  // namespace memprof::render
