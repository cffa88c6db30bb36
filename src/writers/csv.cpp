#include <functional>
#include <ostream>
#include <ranges>

#include "writers/cost_fields.hpp"
#include "writers/csv_table.hpp"
#include "writers/fields.hpp"
#include "writers/modules.hpp"
#include "writers/tensorflow.hpp"
#include "writers/writers.hpp"

namespace memprof::writers {
namespace {

template <typename Pool, typename RecordsOf>
void write_records(std::ostream& out, result<Pool> const& answer, RecordsOf records_of) {
  using record = std::ranges::range_value_t<std::invoke_result_t<RecordsOf, Pool const&>>;
  csv_table<origin, record> table{out};
  for_each_pool(answer, [&](origin const& from, Pool const& pool) {
    for (auto const& each : std::invoke(records_of, pool)) table.add(from, each);
  });
}

/// A row that stands for many blocks, so that the `bytes` column sums to the whole.
block stand_in(std::string_view label, std::int64_t bytes) {
  block row;
  row.bytes = bytes;
  row.site = label;
  return row;
}

void add_blocks(csv_table<origin, block>& table, origin const& from, block_list const& list) {
  for (auto const& each : list.blocks) table.add(from, each);
  if (list.omitted_blocks == 0) return;
  table.add(from,
            stand_in(fmt::format("other ({} more)", list.omitted_blocks), list.omitted_bytes));
}

}  // namespace

void write_csv(std::ostream& out, result<pool_summary> const& answer) {
  write_records(out, answer, [](pool_summary const& pool) { return std::span{&pool, 1}; });
}

void write_csv(std::ostream& out, result<pool_live> const& answer) {
  bool by_block = false;
  for_each_pool(answer,
                [&](origin const&, pool_live const& pool) { by_block = pool.listed.has_value(); });
  if (!by_block) {
    write_records(out, answer, &pool_live::sites);
    return;
  }
  csv_table<origin, block> table{out};
  for_each_pool(answer, [&](origin const& from, pool_live const& pool) {
    add_blocks(table, from, *pool.listed);
    for (auto const& row : pool.sites) {
      if (row.kind == row_kind::unknown_origin) table.add(from, stand_in(row.site, row.bytes));
    }
  });
}

void write_csv(std::ostream& out, result<pool_timeline> const& answer) {
  write_records(out, answer, &pool_timeline::samples);
}

void write_csv(std::ostream& out, result<pool_blocks> const& answer) {
  csv_table<origin, block> table{out};
  for_each_pool(answer, [&](origin const& from, pool_blocks const& pool) {
    add_blocks(table, from, pool.listed);
  });
}

void write_csv(std::ostream& out, result<pool_sites> const& answer) {
  write_records(out, answer, &pool_sites::sites);
}

void write_csv(std::ostream& out, result<graph_cost> const& answer) {
  bool per_node = false;
  for_each_pool(answer, [&](origin const&, auto const& graph) { per_node = graph.asked.per_node; });
  if (!per_node) {
    write_records(out, answer, &graph_cost::operators);
    return;
  }
  csv_table<origin, node_cost, node_lists> table{out};
  for_each_pool(answer, [&](origin const& from, graph_cost const& graph) {
    for (auto const& node : graph.nodes) table.add(from, node, node_lists{node});
  });
}

void write_csv(std::ostream& out, result<pool_plan> const& answer) {
  bool by_operator = false;
  for_each_pool(answer,
                [&](origin const&, auto const& plan) { by_operator = !plan.operators.empty(); });
  if (by_operator) {
    write_records(out, answer, &pool_plan::operators);
    return;
  }
  csv_table<origin, plan_peak, plan_chunk> table{out};
  for_each_pool(answer, [&](origin const& from, pool_plan const& plan) {
    for (auto const& peak : plan.peaks) {
      for (auto const& chunk : peak.chunks) table.add(from, peak, chunk);
    }
  });
}

void write_csv(std::ostream& out, result<module_plan> const& answer) {
  write_records(out, answer, [](module_plan const& plan) { return std::span{&plan, 1}; });
}

void write_csv(std::ostream& out, hardware const& answer) {
  csv_table<gpu> table{out};
  for (auto const& device : answer.gpus) table.add(device);
}

void write_csv(std::ostream& out, bench_result const& answer) {
  csv_table<stage_timing> table{out};
  for (auto const& timing : answer.stages) table.add(timing);
}

}  // namespace memprof::writers
