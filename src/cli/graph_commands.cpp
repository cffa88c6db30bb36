#include <memory>

#include "cli/commands.hpp"
#include "memprof/cost.hpp"

namespace memprof::cli {

void add_graph_flags(flag_list& flags, graph_options& options) {
  flags.start_group("For TensorFlow graphs");
  flags.text("--run-metadata", "FILE", options.run_metadata,
             "A recorded run of the graph; default: simulate one");
  flags.add("--machine", "LIST",
            "local, or rates a nanosecond like gpu-ops=19500,gpu-bytes=1555; "
            "default: cpu-ops=1,cpu-bytes=32",
            [&options](auto const& text) { options.simulated = parse_machine(text); });
  flags.count("--batch-size", options.batch_size, 1, "For unknown leading dimensions");
  flags.texts("--fetch", "NAME", options.fetches, "A signature or node to run; repeatable")
      .excludes = "--run-metadata";
}

command cost_command(invocation& call) {
  command query{"cost", "Time by operator type or node, for a TensorFlow graph",
                "saved_model/ --batch-size 32 --machine local --per-node"};
  auto const options = std::make_shared<cost_options>();
  query.flags.on("--per-node", options->per_node, "Also each node, with its inputs");
  query.flags.on("--verbose", options->verbose, "Also each node's attributes and shapes");
  call.add_format_flag(query.flags);
  call.add_output_flags(query.flags);
  call.add_job_flags(query.flags);
  query.run = [&call, options] { call.report(cost(call.input(), *options)); };
  return query;
}

}  // namespace memprof::cli
