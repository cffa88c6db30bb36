#include <array>
#include <csignal>
#include <cstdlib>
#include <iostream>

#include "cli/commands.hpp"
#include "memprof/build_info.hpp"
#include "memprof/memory_watch.hpp"

namespace memprof::cli {
namespace {

exit_code run(std::vector<std::string> arguments) {
  invocation call;
  std::array const commands{
      analyze_command(call), live_command(call),   timeline_command(call), blocks_command(call),
      sites_command(call),   oom_command(call),    growth_command(call),   ranks_command(call),
      diff_command(call),    check_command(call),  modules_command(call),  cost_command(call),
      plan_command(call),    whatif_command(call), report_command(call),   export_command(call),
      pack_command(call),    merge_command(call),  bench_command(call),    devices_command(call),
  };
  if (auto const* chosen = parse(commands, std::move(arguments))) {
    call.prepare_output(chosen->form ? chosen->form() : "");
    memory_watch const watch{call.input()};
    chosen->run();
  }
  return call.outcome();
}

exit_code fail(std::string_view message, exit_code code) {
  tell(message);
  return code;
}

exit_code run_and_report(int argc, char** argv) {
  try {
    std::signal(SIGXFSZ, SIG_IGN);  // Then a limit on file size is an error like a full disk.
    std::ios::sync_with_stdio(false);
    return run({argv + 1, argv + argc});
  } catch (usage_error const& failure) {
    return fail(std::string{failure.what()} + " (see --help)", bad_usage);
  } catch (input_error const& failure) {
    return fail(failure.what(), bad_input);
  } catch (verify_error const& failure) {
    return fail(failure.what(), check_failed);
  } catch (std::bad_alloc const&) {
    return fail("this machine ran out of memory", run_failed);
  } catch (std::exception const& failure) {
    return fail(failure.what(), run_failed);
  }
}

}  // namespace
}  // namespace memprof::cli

int main(int argc, char** argv) {
  auto const code = memprof::cli::run_and_report(argc, argv);
  if (!memprof::is_starting_a_gpu()) return code;
  std::cout.flush();
  std::quick_exit(code);
}
