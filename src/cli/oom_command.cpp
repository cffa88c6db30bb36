#include <memory>

#include "cli/commands.hpp"
#include "memprof/oom.hpp"

namespace memprof::cli {

command oom_command(invocation& call) {
  struct settings {
    oom_options options;
    std::optional<std::size_t> top;
  };
  command query{"oom", "Why each allocation failed, and what to try", "dumps/ --capacity 80GiB"};
  auto const given = std::make_shared<settings>();
  query.flags.by(given->options.rows.by);
  query.flags.top(given->top);
  call.add_format_flag(query.flags);
  call.add_output_flags(query.flags);
  call.add_job_flags(query.flags);
  query.run = [&call, given] {
    given->options.rows.top = call.for_text_or_data(given->top, 5, 0);
    call.report(oom(call.input(), given->options));
  };
  return query;
}

}  // namespace memprof::cli
