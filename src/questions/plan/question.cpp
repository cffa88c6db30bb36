#include "questions/answers.hpp"
#include "questions/plan/fields.hpp"
#include "questions/plan/peaks.hpp"

namespace memprof::questions {

struct plan_command final : command_with<plan_options, result<pool_plan>> {
  description describe() const override {
    return {"plan", "A MegEngine static memory plan: its arena, weights and every peak",
            "memdump/ --operators"};
  }

  void add_flags(flag_list& flags) override {
    flags.on("--operators", options.list_operators, "Also list the live bytes at each operator");
    flags.top(top);
  }

  outcome run(request& call) override {
    options.top = call.length(top, 10);
    return outcome_of(call, plan(call.input, options));
  }
};

template std::unique_ptr<command> make<plan_command>();

}  // namespace memprof::questions

namespace memprof {

using namespace questions;

result<pool_plan> plan(job const& input, plan_options const& options) {
  refuse_window(input, "plan");
  return ask_each(input, {}, explain_plan, options);
}

}  // namespace memprof
