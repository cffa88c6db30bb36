#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <iostream>

#include "cli/completion.hpp"
#include "cli/invocation.hpp"
#include "cli/parse.hpp"
#include "cli/terminal.hpp"
#include "memprof/build_info.hpp"
#include "memprof/errors.hpp"
#include "questions/registry.hpp"
#include "run/run.hpp"

namespace memprof::cli {

using namespace questions;

namespace {

int record(offered_command const& run, run::options& chosen, std::vector<std::string> arguments) {
  chosen.command = parse_run(run, std::move(arguments));
  render::set_style(std::cerr, style_for(STDERR_FILENO));
  return chosen.command.empty() ? answered : run::record_and_diagnose(chosen, std::cerr);
}

int run_command(std::vector<std::string> arguments) {
  std::vector<offered_command> offered;
  run::options recording;
  offered.push_back({"run", "Record",
                     "Record any PyTorch or JAX job, say what its memory did, and exit as it does",
                     "-o dumps -- torchrun --nproc-per-node 8 train.py"});
  run::add_flags(offered.back().flags, recording);
  if (asks_to_run(arguments)) return record(offered.back(), recording, std::move(arguments));

  invocation call;
  auto const commands = all_commands();
  for (auto const& [task, asked] : commands) {
    auto const described = asked->describe();
    if (described.about.empty()) continue;
    offered.push_back({std::string{described.name}, task, described.about, described.example,
                       call.flags_of(*asked), asked.get()});
  }
  auto* script_for = bash_completion;
  offered.push_back({"completion", commands.back().task,
                     "A script that lets bash or zsh complete commands and options",
                     "bash > ~/.local/share/bash-completion/completions/memprof-gpu"});
  offered.back()
      .flags
      .choice(
          "SHELL", {"bash", "zsh"}, "",
          [&](std::size_t index) { script_for = index == 0 ? bash_completion : zsh_completion; })
      .required = true;

  auto const* const chosen = parse(offered, std::move(arguments));
  if (chosen == nullptr) return answered;
  if (chosen->asked != nullptr) return call.run(*chosen->asked);
  save("", [&](std::ostream& out) { out << script_for(offered); }, {});
  return answered;
}

exit_code fail(std::string_view message, exit_code code) {
  tell(message);
  return code;
}

int run_and_report(int argc, char** argv) {
  try {
    std::signal(SIGXFSZ, SIG_IGN);  // Then a limit on file size is an error like a full disk.
    std::ios::sync_with_stdio(false);
    return run_command({argv + 1, argv + argc});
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
