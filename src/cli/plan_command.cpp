#include <memory>

#include "cli/commands.hpp"
#include "memprof/plans.hpp"

namespace memprof::cli {

command plan_command(invocation& call) {
  struct settings {
    plan_options options;
    std::optional<std::size_t> top;
  };
  command query{"plan", "A MegEngine static memory plan: its arena, weights and every peak",
                "memdump/ --operators"};
  auto const given = std::make_shared<settings>();
  query.flags.on("--operators", given->options.list_operators,
                 "Also list the live bytes at each operator");
  query.flags.top(given->top);
  call.add_format_flag(query.flags);
  call.add_output_flags(query.flags);
  call.add_job_flags(query.flags);
  query.run = [&call, given] {
    given->options.top = call.for_text_or_data(given->top, 10, 0);
    call.report(plan(call.input(), given->options));
  };
  return query;
}

}  // namespace memprof::cli
