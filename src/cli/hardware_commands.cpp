#include <memory>

#include "cli/commands.hpp"

namespace memprof::cli {

command bench_command(invocation& call) {
  command timer{"bench", "Time each stage on the CPU and on CUDA", "--events 5000000"};
  auto const options = std::make_shared<bench_options>();
  timer.flags.count("--events", options->events, 1,
                    "To generate if there is no PATH; default: 20000000");
  timer.flags.count("--runs", options->runs, 1, "The fastest counts; default: 3");
  call.add_format_flag(timer.flags);
  call.add_output_flags(timer.flags);
  call.add_job_flags(timer.flags, /*needs_path=*/false);
  timer.run = [&call, options] { call.print(bench(call.input(), *options)); };
  return timer;
}

command devices_command(invocation& call) {
  command lister{"devices", "What hardware was found", "--format json"};
  call.add_format_flag(lister.flags);
  call.add_output_flags(lister.flags);
  lister.run = [&call] { call.print(devices()); };
  return lister;
}

}  // namespace memprof::cli
