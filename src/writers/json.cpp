#include "writers/cost_fields.hpp"
#include "writers/json_parts.hpp"
#include "writers/modules.hpp"
#include "writers/tensorflow.hpp"
#include "writers/writers.hpp"

namespace memprof::writers {
namespace {

void add_blocks(json_stream& json, block_list const& list) {
  json.field("omitted_blocks", list.omitted_blocks);
  json.field("omitted_bytes", list.omitted_bytes);
  add_records(json, "blocks", list.blocks);
}

void add_plan(json_stream& json, module_plan const& plan) {
  json.field("name", plan.name);
  add_fields(json, plan);
  add_records(json, "at_peak", plan.at_peak);
  add_blocks(json, plan.buffers);
}

}  // namespace

void write_json(std::ostream& out, result<pool_summary> const& answer) {
  json_stream json{out};
  auto const add_pool = [&](pool_summary const& pool) {
    json.object([&] {
      json.field("name", pool.name);
      add_fields(json, pool);
      add_records(json, "at_peak", pool.at_peak);
      json.field("first_time_ns", pool.first_time_ns);
      json.field("last_time_ns", pool.last_time_ns);
      add_values(json, "timeline", pool.timeline);
      json.field("ended_by_oom", pool.ended_by_oom);
      add_values(json, "doubts", pool.doubts);
      json.field("plan_of", if_known(pool.plan_of));
      add_values(json, "peak_modules", pool.peak_modules);
      json.key("peak_plans").array(pool.peak_plans, [&](auto const& plan) {
        json.object([&] { add_plan(json, plan); });
      });
    });
  };
  json.object([&] {
    add_job(json, answer);
    json.field("selection", answer.selection);
    json.key("traces").array(answer.traces, [&](auto const& trace) {
      json.object([&] {
        add_trace(json, trace);
        json.key("pools").array(trace.pools, add_pool);
      });
    });
  });
}

void write_json(std::ostream& out, result<pool_live> const& answer) {
  write_flat(out, answer, [](json_stream& json, pool_live const& pool) {
    json.field("time_ns", pool.time_ns);
    json.field("live_bytes", pool.live_bytes);
    json.field("unknown_origin_bytes", pool.unknown_origin_bytes);
    add_records(json, "sites", pool.sites);
    if (pool.listed) add_blocks(json, *pool.listed);
  });
}

void write_json(std::ostream& out, result<pool_timeline> const& answer) {
  write_flat(out, answer, [](json_stream& json, auto const& pool) {
    add_records(json, "samples", pool.samples);
  });
}

void write_json(std::ostream& out, result<pool_blocks> const& answer) {
  write_flat(out, answer,
             [](json_stream& json, auto const& pool) { add_blocks(json, pool.listed); });
}

void write_json(std::ostream& out, result<pool_sites> const& answer) {
  write_flat(out, answer,
             [](json_stream& json, auto const& pool) { add_records(json, "sites", pool.sites); });
}

void write_json(std::ostream& out, result<graph_cost> const& answer) {
  write_flat(out, answer, [](json_stream& json, graph_cost const& graph) {
    add_fields(json, graph);
    add_records(json, "operators", graph.operators);
    if (!graph.asked.per_node) return;
    json.key("nodes").array(graph.nodes, [&](node_cost const& node) {
      json.object([&] {
        add_fields(json, node);
        add_records(json, "inputs", node.inputs);
        if (!graph.asked.verbose) return;
        add_records(json, "outputs", node.outputs);
        json.key("attributes").object([&] {
          for (auto const& [name, value] : node.attributes) json.field(name, value);
        });
      });
    });
  });
}

void write_json(std::ostream& out, result<pool_plan> const& answer) {
  write_flat(out, answer, [](json_stream& json, pool_plan const& plan) {
    json.field("arena_bytes", plan.arena_bytes);
    json.field("weight_bytes", plan.weight_bytes);
    json.field("peak_bytes", plan.peak_bytes);
    json.field("operator_count", plan.operator_count);
    json.field("omitted_peaks", plan.omitted_peaks);
    json.key("peaks").array(plan.peaks, [&](plan_peak const& peak) {
      json.object([&] {
        add_fields(json, peak);
        add_records(json, "chunks", peak.chunks);
      });
    });
    if (!plan.operators.empty()) add_records(json, "operators", plan.operators);
  });
}

void write_json(std::ostream& out, result<module_plan> const& answer) {
  json_stream json{out};
  json.object([&] {
    add_job(json, answer);
    json.key("traces").array(
        answer.traces, [&](auto const& trace) { json.object([&] { add_trace(json, trace); }); });
    json.key("modules").array(all_plans(answer), [&](located_plan each) {
      json.object([&] {
        json.field("path", each.trace->path);
        json.field("rank", each.trace->rank);
        add_plan(json, *each.plan);
      });
    });
  });
}

void write_json(std::ostream& out, hardware const& answer) {
  json_stream json{out};
  json.object([&] {
    json.field("schema", schema);
    json.field("cpu_threads", answer.cpu_threads);
    json.field("cuda_built", answer.cuda_built);
    json.field("why_no_gpu", if_known(answer.why_no_gpu));
    add_records(json, "gpus", answer.gpus);
  });
}

void write_json(std::ostream& out, bench_result const& answer) {
  json_stream json{out};
  json.object([&] {
    json.field("schema", schema);
    json.field("input", answer.input);
    json.field("events", answer.events);
    json.field("pools", answer.pools);
    json.field("gpu", if_known(answer.gpu));
    json.field("why_no_gpu", if_known(answer.why_no_gpu));
    add_records(json, "stages", answer.stages);
  });
}

}  // namespace memprof::writers
