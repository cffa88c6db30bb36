#pragma once

#include <functional>
#include <ranges>

#include "writers/csv_table.hpp"

// The rows that CSV and tables share. A `Table` is made from `out`, and has `add`, as `csv_table`.

namespace memprof::writers {

template <template <typename...> class Table, typename Pool, typename RecordsOf>
void write_records(auto& out, result<Pool> const& answer, RecordsOf records_of) {
  using record = std::ranges::range_value_t<std::invoke_result_t<RecordsOf, Pool const&>>;
  Table<origin, record> table{out};
  for_each_pool(answer, [&](origin const& from, Pool const& pool) {
    for (auto const& each : std::invoke(records_of, pool)) table.add(from, each);
  });
}

/// For `write_records`: a pool that is its own row.
inline constexpr auto itself = [](auto const& pool) { return std::span{&pool, 1}; };

/// A row that stands for many blocks, so that the `bytes` column sums to the whole.
inline block stand_in(std::string_view label, std::int64_t bytes) {
  block row;
  row.bytes = bytes;
  row.site = label;
  return row;
}

void add_block_rows(auto& table, origin const& from, block_list const& list) {
  for (auto const& each : list.blocks) table.add(from, each);
  if (list.omitted_blocks == 0) return;
  table.add(from,
            stand_in(fmt::format("other ({} more)", list.omitted_blocks), list.omitted_bytes));
}

template <template <typename...> class Table>
void write_blocks(auto& out, result<pool_blocks> const& answer) {
  Table<origin, block> table{out};
  for_each_pool(answer, [&](origin const& from, pool_blocks const& pool) {
    add_block_rows(table, from, pool.listed);
  });
}

template <template <typename...> class Table>
void write_live(auto& out, result<pool_live> const& answer, bool by_block) {
  if (!by_block) {
    write_records<Table>(out, answer, &pool_live::sites);
    return;
  }
  Table<origin, block> table{out};
  for_each_pool(answer, [&](origin const& from, pool_live const& pool) {
    add_block_rows(table, from, pool.listed.value());
    for (auto const& row : pool.sites) {
      if (row.kind == row_kind::unknown_origin) table.add(from, stand_in(row.site, row.bytes));
    }
  });
}

}  // namespace memprof::writers
