#include <memory>

#include "cli/commands.hpp"
#include "memprof/growth.hpp"

namespace memprof::cli {

command growth_command(invocation& call) {
  struct settings {
    growth_options options;
    std::optional<std::size_t> top;
  };
  command query{"growth", "What leaks, how fast, and when the device will be full",
                "rank0.pickle --capacity 80GiB"};
  auto const given = std::make_shared<settings>();
  query.flags.by(given->options.by);
  query.flags.top(given->top);
  call.add_format_flag(query.flags);
  call.add_output_flags(query.flags);
  call.add_job_flags(query.flags);
  query.run = [&call, given] {
    call.refuse_in({output_format::json, output_format::csv}, given->top > 0U, "--top");
    call.report(growth(call.input(), given->options), given->top.value_or(8));
  };
  return query;
}

}  // namespace memprof::cli
