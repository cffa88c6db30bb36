#pragma once

#include <ostream>

#include "render/common_fields.hpp"
#include "render/data/table.hpp"

// The rows that CSV and Arrow share.

namespace memprof::render {

struct cell {
  struct bits {
    std::uint64_t value = 0;
  };

  std::variant<std::int64_t, std::uint64_t, double, std::string_view, bits> value;
  bool is_known = true;  ///< If not, `value` has only the column's type.
};

/// Takes a table: first its columns, and then its cells, row by row.
class table_writer {
 public:
  virtual ~table_writer() = default;
  virtual void add_column(std::string_view name, cell const& example) = 0;
  virtual void add_cell(cell const& next) = 0;

  /// Also after the last column.
  virtual void end_row() = 0;
};

using table_filler = std::function<void(table_writer&)>;

void write_csv(std::ostream& out, table_filler const& fill);

/// @throws stopped
table to_table(table_filler const& fill, std::stop_token const& stop = {});

template <typename T>
cell cell_of(T const& value) {
  if constexpr (is_text<T>) {
    auto const text = text_of(value);
    return {text.value_or(""), text.has_value()};
  } else if constexpr (is_a<T, std::optional>) {
    return {cell_of(value.value_or(typename T::value_type{})).value, value.has_value()};
  } else if constexpr (is_a<T, in_hex>) {
    return {cell::bits{value.bits.value_or(0)}, value.bits.has_value()};
  } else if constexpr (std::same_as<T, bool>) {
    return {std::string_view{value ? "true" : "false"}};
  } else {
    return {value};
  }
}

/// A record, or none: its cells are then empty.
template <typename Record>
struct row_part {
  row_part(Record const& there) : record{&there} {}
  row_part(Record const* maybe) : record{maybe} {}

  Record const* record;
};

/// A table whose rows are several records side by side.
template <typename... Records>
class rows_of {
 public:
  explicit rows_of(table_writer& out) : _out{out} {
    cell_visitor field{{}, _out, cell_visitor::role::column};
    (for_each_field(blank<Records>, field), ...);
    _out.end_row();
  }

  void add(row_part<Records>... parts) {
    (add_cells(parts.record), ...);
    _out.end_row();
  }

 private:
  struct cell_visitor : field_visitor {
    static constexpr bool fills_cells = true;
    enum class role : std::uint8_t { column, value, gap };

    table_writer& out;
    role adds;

    template <typename T>
    void operator()(std::string_view key, T const& value, field_hints const& /*hints*/ = {}) {
      static_assert(is_text<T> || !std::ranges::range<T>, "guard a list with `is_table`");
      auto next = cell_of(value);
      next.is_known = next.is_known && adds == role::value;
      adds == role::column ? out.add_column(key, next) : out.add_cell(next);
    }
  };

  template <typename Record>
  void add_cells(Record const* record) {
    cell_visitor field{{}, _out, record ? cell_visitor::role::value : cell_visitor::role::gap};
    for_each_field(record ? *record : blank<Record>, field);
  }

  table_writer& _out;
};

/// The columns that lead each row.
struct row_origin {
  trace_info const* trace = &blank<trace_info>;
  std::string_view pool;
};

void for_each_field(row_origin const& from, auto& field) {
  field("path", from.trace->path);
  field("rank", from.trace->rank);
  field("status", from.trace->status);
  field("pool", from.pool);
}

/// Calls `add_pool(pool, add)` for each pool, where `add(Records...)` adds a row after its origin.
template <typename... Records>
void add_pool_rows(table_writer& out, auto const& answer, auto add_pool) {
  rows_of<row_origin, Records...> rows{out};
  for (auto const& trace : answer.traces) {
    for (auto const& pool : trace.pools) {
      add_pool(pool, [&](row_part<Records>... parts) {
        rows.add(row_origin{&trace, pool.name}, parts...);
      });
    }
  }
}

/// A row for each pool.
template <typename Pool>
void add_pool_rows(table_writer& out, result<Pool> const& answer) {
  add_pool_rows<Pool>(out, answer, [](Pool const& pool, auto add) { add(pool); });
}

/// A row for each item of one list in each pool.
template <typename Pool, typename Record>
void add_list_rows(table_writer& out, result<Pool> const& answer,
                   std::vector<Record> Pool::* list) {
  add_pool_rows<Record>(out, answer, [list](Pool const& pool, auto add) {
    for (auto const& each : pool.*list) add(each);
  });
}

}  // namespace memprof::render
