#pragma once

#include <iterator>
#include <ostream>

#include "writers/escape.hpp"
#include "writers/fields.hpp"

// What the CSV of all commands shares.

namespace memprof::writers {

inline void append_cell(std::string& line, std::string_view text) { append_csv_cell(line, text); }

template <typename Number>
  requires std::is_arithmetic_v<Number>
void append_cell(std::string& line, Number number) {
  fmt::format_to(std::back_inserter(line), "{}", number);
}

template <typename T>
void append_cell(std::string& line, std::optional<T> const& maybe) {
  if (maybe) append_cell(line, *maybe);
}

/// A table whose rows are several records side by side.
template <typename... Records>
class csv_table {
 public:
  explicit csv_table(std::ostream& out) : _out{out} {
    write([&](std::string_view name, auto const& /*value*/) { _line += name; }, Records{}...);
  }

  void add(Records const&... records) {
    write([&](std::string_view /*name*/, auto const& value) { append_cell(_line, value); },
          records...);
  }

 private:
  void write(auto append, Records const&... records) {
    _line.clear();
    auto const cell = [&](std::string_view name, auto const& value) {
      append(name, value);
      _line += ',';
    };
    (for_each_field(records, cell), ...);
    _line.back() = '\n';
    _out << _line;
  }

  std::ostream& _out;
  std::string _line;
};

template <typename Pool, typename Visit>
void for_each_pool(result<Pool> const& answer, Visit visit) {
  for (auto const& trace : answer.traces) {
    for (auto const& pool : trace.pools) {
      visit(origin{trace.path, trace.rank, name_of(trace.status), pool.name}, pool);
    }
  }
}

}  // namespace memprof::writers
