#include <memory>

#include "cli/commands.hpp"
#include "memprof/modules.hpp"

namespace memprof::cli {

command modules_command(invocation& call) {
  struct settings {
    modules_options options;
    std::optional<std::size_t> top;
  };
  command query{"modules", "The compiler's buffer plan of each JAX or XLA module",
                "run.xplane.pb --module jit_train_step"};
  auto const given = std::make_shared<settings>();
  query.flags.by(given->options.rows.by);
  query.flags.top(given->top);
  call.add_format_flag(query.flags);
  call.add_output_flags(query.flags);
  call.add_job_flags(query.flags);
  query.run = [&call, given] {
    given->options.rows.top = call.for_text_or_data(given->top, 10, 0);
    call.report(modules(call.input(), given->options));
  };
  return query;
}

}  // namespace memprof::cli
