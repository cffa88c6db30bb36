#include "questions/answers.hpp"
#include "questions/plan/fields.hpp"
#include "questions/plan/peaks.hpp"
#include "questions/plan/text.hpp"

namespace memprof::questions {

using namespace jobs;
using namespace render;

class plan_command final : public command {
 public:
  description describe() const override {
    return {"plan", "A MegEngine static memory plan: its arena, weights and every peak",
            "memdump/ --operators"};
  }

  void add_flags(flag_list& flags) override {
    flags.on("--operators", _options.list_operators, "Also list the live bytes at each operator");
    flags.top(_top);
  }

  outcome run(request& call) override {
    _options.top = call.length(_top, 10);
    return outcome_of(call, plan(call.input, _options));
  }

  void add_classes(python_classes& classes) const override { classes.add<result<pool_plan>>(); }

 private:
  plan_options _options;
  std::optional<std::size_t> _top;
};

template std::unique_ptr<command> make<plan_command>();

}  // namespace memprof::questions

namespace memprof {

result<pool_plan> plan(job const& input, plan_options const& options) {
  jobs::refuse_window(input, "plan");
  return questions::ask_each<pool_plan>(
      input, [&](auto const& selected) { return questions::explain_plan(selected, options); });
}

void write(std::ostream& out, result<pool_plan> const& answer, output_format format) {
  format == output_format::text ? questions::write_text(out, answer)
                                : questions::write_data(out, answer, format);
}

}  // namespace memprof
