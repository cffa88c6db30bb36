#include "memprof/modules.hpp"
#include "questions/answers.hpp"
#include "questions/modules/fields.hpp"
#include "questions/modules/text.hpp"

namespace memprof::questions {

using namespace jobs;
using namespace render;

class modules_command final : public command {
 public:
  description describe() const override {
    return {"modules", "The compiler's buffer plan of each JAX or XLA module",
            "run.xplane.pb --module jit_train_step"};
  }

  void add_flags(flag_list& flags) override {
    flags.by(_options.rows.by);
    flags.top(_top);
  }

  outcome run(request& call) override {
    _options.rows.top = call.length(_top, 10);
    return outcome_of(call, modules(call.input, _options));
  }

  void add_classes(python_classes& classes) const override { classes.add<result<module_plan>>(); }

 private:
  modules_options _options;
  std::optional<std::size_t> _top;
};

template std::unique_ptr<command> make<modules_command>();

}  // namespace memprof::questions

namespace memprof {

result<module_plan> modules(job const& input, modules_options const& options) {
  jobs::refuse_window(input, "modules");
  auto every_module = input;
  if (every_module.modules.empty()) every_module.modules = {"*"};
  return questions::ask_each<module_plan>(every_module, [&](auto const& selected) {
    return questions::describe_plans(selected, options.rows);
  });
}

void write(std::ostream& out, result<module_plan> const& answer, output_format format) {
  format == output_format::text ? questions::write_text(out, answer)
                                : questions::write_data(out, answer, format);
}

}  // namespace memprof
