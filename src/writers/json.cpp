#include "writers/cost_fields.hpp"
#include "writers/fields.hpp"
#include "writers/json_stream.hpp"
#include "writers/modules.hpp"
#include "writers/tensorflow.hpp"
#include "writers/writers.hpp"

namespace memprof::writers {
namespace {

constexpr int schema = 1;

void add_fields(json_stream& json, auto const& record) {
  for_each_field(record,
                 [&](std::string_view name, auto const& value) { json.field(name, value); });
}

void add_records(json_stream& json, std::string_view name, auto const& records) {
  json.key(name).array(records,
                       [&](auto const& record) { json.object([&] { add_fields(json, record); }); });
}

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

void add_values(json_stream& json, std::string_view name, auto const& values) {
  json.key(name).array(values, [&](auto const& value) { json.value(value); });
}

void add_job(json_stream& json, job_info const& job) {
  json.field("schema", schema);
  json.field("backend", job.backend);
  add_values(json, "missing_ranks", job.missing_ranks);
  if (!job.shards) {
    json.field("shards", std::optional<int>{});
    return;
  }
  json.key("shards").object([&] {
    json.field("job", job.shards->job);
    json.field("count", job.shards->count);
    add_values(json, "held", job.shards->held);
  });
}

void add_trace(json_stream& json, trace_info const& trace) {
  json.field("path", trace.path);
  json.field("format", if_known(trace.format));
  json.field("host", if_known(trace.host));
  json.field("rank", trace.rank);
  json.field("world_size", trace.world_size);
  json.field("dump", trace.dump);
  json.field("latest", trace.is_latest);
  json.field("start_ns", trace.start_ns);
  json.field("end_ns", trace.end_ns);
  json.field("clock", std::string_view{trace.has_clock ? "time" : "index"});
  json.field("status", name_of(trace.status));
  json.field("error", if_known(trace.error));
  json.field("remark", if_known(trace.remark));
  json.key("problems").object([&] {
    for (auto const& problem : trace.problems) json.field(problem.name, problem.count);
  });
}

/// The layout of every query but `analyze`: all pools in one list, each with its trace's path.
template <typename Pool, typename AddPool>
void write_flat(std::ostream& out, result<Pool> const& answer, AddPool add_pool) {
  json_stream json{out};
  json.object([&] {
    add_job(json, answer);
    json.key("traces").array(
        answer.traces, [&](auto const& trace) { json.object([&] { add_trace(json, trace); }); });
    json.key("pools").array(answer.traces, [&](auto const& trace) {
      for (auto const& pool : trace.pools) {
        json.object([&] {
          json.field("path", trace.path);
          json.field("rank", trace.rank);
          json.field("name", pool.name);
          add_pool(json, pool);
        });
      }
    });
  });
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
