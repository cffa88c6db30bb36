
#include "questions/answers.hpp"
#include "questions/modules/fields.hpp"

namespace memprof::questions {

struct modules_command final : command_with<modules_options, result<module_plan>> {
  description describe() const override {
    return {"modules", "The compiler's buffer plan of each JAX or XLA module",
            "run.xplane.pb --module jit_train_step"};
  }

  void add_flags(flag_list& flags) override {
    flags.by(options.rows);
    flags.top(top);
  }

  outcome run(request& call) override {
    options.rows.top = call.length(top, 10);
    options.rows.folds_layers = call.form == "text";
    return outcome_of(call, modules(call.input, options));
  }
};

template std::unique_ptr<command> make<modules_command>();

}  // namespace memprof::questions

namespace memprof {

using namespace questions;

result<module_plan> modules(job const& input, modules_options const& options) {
  refuse_window(input, "modules");
  auto every_module = input;
  if (every_module.modules.empty()) every_module.modules = {"*"};
  return ask_each(every_module, {}, describe_plans, options.rows);
}

}  // namespace memprof
