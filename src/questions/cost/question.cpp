#include "questions/answers.hpp"
#include "questions/cost/fields.hpp"
#include "questions/cost/totals.hpp"

namespace memprof::questions {

using namespace jobs;
using namespace render;

class cost_command final : public command {
 public:
  description describe() const override {
    return {"cost", "Time by operator type or node, for a TensorFlow graph",
            "saved_model/ --batch-size 32 --machine local --per-node"};
  }

  void add_flags(flag_list& flags) override {
    flags.on("--per-node", _options.per_node, "Also each node, with its inputs");
    flags.on("--verbose", _options.verbose, "Also each node's attributes and shapes");
  }

  outcome run(request& call) override { return outcome_of(call, cost(call.input, _options)); }

  void add_classes(python_classes& classes) const override { classes.add<result<graph_cost>>(); }

 private:
  cost_options _options;
};

template std::unique_ptr<command> make<cost_command>();

}  // namespace memprof::questions

namespace memprof {

result<graph_cost> cost(job const& input, cost_options const& options) {
  jobs::refuse_window(input, "cost");
  if (input.capacity_bytes) throw usage_error{"cost is about time, so --capacity does not apply"};
  auto detailed = input;
  detailed.graph.keep_details = options.per_node || options.verbose;
  return questions::ask_each<graph_cost>(
      detailed, [&](auto const& selected) { return questions::total_costs(selected, options); });
}

void write(std::ostream& out, result<graph_cost> const& answer, output_format format) {
  format == output_format::text ? questions::write_text(out, answer)
                                : questions::write_data(out, answer, format);
}

}  // namespace memprof
