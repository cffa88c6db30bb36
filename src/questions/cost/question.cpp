#include "questions/answers.hpp"
#include "questions/cost/fields.hpp"

namespace memprof::questions {

struct cost_command final : command_with<cost_options, result<graph_cost>> {
  description describe() const override {
    return {"cost", "Time by operator type or node, for a TensorFlow graph",
            "saved_model/ --batch-size 32 --machine local --per-node"};
  }

  void add_flags(flag_list& flags) override {
    flags.on("--per-node", options.per_node, "Also each node, with its inputs");
    flags.on("--verbose", options.verbose, "Also each node's attributes and shapes");
  }

  void adjust_flags(flag_list& flags) const override { flags.make_common(graph_flags_heading); }

  outcome run(request& call) override { return outcome_of(call, cost(call.input, options)); }
};

template std::unique_ptr<command> make<cost_command>();

}  // namespace memprof::questions

namespace memprof {

using namespace questions;

result<graph_cost> cost(job const& input, cost_options const& options) {
  refuse_window(input, "cost");
  if (input.capacity_bytes) throw usage_error{"cost is about time, so --capacity does not apply"};
  auto detailed = input;
  detailed.graph.keep_details = options.per_node || options.verbose;
  return ask_each(detailed, {}, total_costs, options);
}

}  // namespace memprof
