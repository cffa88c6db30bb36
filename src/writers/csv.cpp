#include <ostream>

#include "writers/cost_fields.hpp"
#include "writers/csv_table.hpp"
#include "writers/fields.hpp"
#include "writers/modules.hpp"
#include "writers/rows.hpp"
#include "writers/tensorflow.hpp"
#include "writers/writers.hpp"

namespace memprof::writers {

void write_csv(std::ostream& out, result<pool_summary> const& answer) {
  write_records<csv_table>(out, answer, itself);
}

void write_csv(std::ostream& out, result<pool_live> const& answer) {
  bool by_block = false;
  for_each_pool(answer,
                [&](origin const&, pool_live const& pool) { by_block = pool.listed.has_value(); });
  write_live<csv_table>(out, answer, by_block);
}

void write_csv(std::ostream& out, result<pool_timeline> const& answer) {
  write_records<csv_table>(out, answer, &pool_timeline::samples);
}

void write_csv(std::ostream& out, result<pool_blocks> const& answer) {
  write_blocks<csv_table>(out, answer);
}

void write_csv(std::ostream& out, result<pool_sites> const& answer) {
  write_records<csv_table>(out, answer, &pool_sites::sites);
}

void write_csv(std::ostream& out, result<graph_cost> const& answer) {
  bool per_node = false;
  for_each_pool(answer, [&](origin const&, auto const& graph) { per_node = graph.asked.per_node; });
  if (!per_node) {
    write_records<csv_table>(out, answer, &graph_cost::operators);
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
    write_records<csv_table>(out, answer, &pool_plan::operators);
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
  write_records<csv_table>(out, answer, itself);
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
