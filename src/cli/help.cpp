#include "cli/help.hpp"

#include <fmt/format.h>

#include <sstream>

#include "cli/exit_code.hpp"
#include "render/text/trace_list.hpp"

namespace memprof::cli {
namespace {

constexpr std::string_view introduction =
    R"(Where accelerator memory went, why the job died, and what would fit.

Start here:
  memprof-gpu run -o dumps -- python train.py    Record a job, and see what went wrong
  memprof-gpu dumps                              The peak of a trace or a job, and what held it
  memprof-gpu oom job.log                        Why it ran out, if you have only the log
  memprof-gpu help COMMAND                       A command's options, with an example
)";

}  // namespace

std::string overview(std::span<offered_command const> commands) {
  std::string text{introduction};
  std::string_view task;
  for (auto const& each : commands) {
    if (std::exchange(task, each.task) != each.task) text += fmt::format("\n{}:\n", task);
    text += fmt::format("  {:<12}{}\n", each.name, each.about);
  }
  text += "\nExit codes:\n";
  for (int code = 0; auto const meaning : exit_meanings)
    text += fmt::format("  {}  {}\n", code++, meaning);
  return text + "\n--version names the release and its back ends.\n";
}

std::string command_footer(offered_command const& command, bool shows_all) {
  std::vector<std::pair<std::string, std::string>> rare;
  for (auto const& each : command.flags.all()) {
    if (!each.is_rare || shows_all || each.group.empty()) continue;
    if (rare.empty() || rare.back().first != each.group) rare.emplace_back(each.group, "");
    rare.back().second += ' ' + each.name;
  }
  std::ostringstream out;
  if (!rare.empty()) out << "More options, which --help-all explains:\n";
  for (auto const& [group, names] : rare)
    render::print_paragraph(out, fmt::format("  {}:{}", group, names), "    ");
  out << fmt::format("{}Example:\n  memprof-gpu {} {}", rare.empty() ? "" : "\n", command.name,
                     command.example);
  return out.str();
}

}  // namespace memprof::cli
