#include "cli/parse.hpp"

#include <fmt/format.h>
#include <CLI/CLI.hpp>

#include <filesystem>

#include "cli/help.hpp"
#include "cli/suggestions.hpp"
#include "memprof/build_info.hpp"
#include "memprof/errors.hpp"

namespace memprof::cli {

using namespace jobs;

namespace {

void add_flag(CLI::App& parser, flag const& each, bool is_shown) {
  auto const take = [&each](std::string const& text) {
    try {
      each.take(text);
    } catch (usage_error const& failure) {
      throw usage_error{each.name + ": " + failure.what()};
    }
  };
  if (each.is_for_python) return;
  bool const positional = !each.name.starts_with('-');
  CLI::Option* option = nullptr;
  if (each.repeatable) {
    auto const take_all = [take](std::vector<std::string> const& texts) {
      std::ranges::for_each(texts, take);
    };
    option = parser.add_option_function<std::vector<std::string>>(each.name, take_all, each.help);
    option->allow_extra_args(positional);
  } else if (each.value_type.empty()) {
    option = parser.add_flag_callback(each.name, [take] { take(""); }, each.help);
  } else {
    option = parser.add_option_function<std::string>(each.name, take, each.help);
  }
  option->type_name(each.value_type)->required(each.required)->group(is_shown ? each.group : "");
  if (!each.excludes.empty()) option->excludes(each.excludes);
}

CLI::App& add_command(CLI::App& app, offered_command const& command, bool shows_all) {
  auto& parser = *app.add_subcommand(command.name, std::string{command.about});
  parser.set_help_flag("-h,--help", "Print this help");
  parser.footer(command_footer(command, shows_all));
  for (auto const& each : command.flags.all()) add_flag(parser, each, shows_all || !each.is_rare);
  return parser;
}

bool is_a_path(std::string const& word) {
  std::error_code absent;
  return std::filesystem::exists(word, absent);
}

/// Puts the command first: the one that is named, even after some flags, or else `analyze`.
void lead_with_command(std::span<offered_command const> commands,
                       std::vector<std::string>& arguments) {
  auto const& first = arguments.front();
  auto const named =
      std::ranges::find_first_of(arguments, commands, {}, {}, &offered_command::name);
  // A folder of traces may be called `run` or `completion` too.
  auto const is_a_question = [&] {
    return std::ranges::find(commands, first, &offered_command::name)->asked != nullptr;
  };
  if (named == arguments.begin() && (is_a_question() || !is_a_path(first))) return;
  if (named != arguments.end() && first.starts_with('-') && !is_a_path(*named) && *named != "run") {
    std::rotate(arguments.begin(), named, named + 1);
    return;
  }
  if (auto const meant = command_meant(commands, first); !meant.empty() && !is_a_path(first)) {
    throw usage_error{"'" + first + "' is no command, and no file. Did you mean `memprof-gpu " +
                      meant + "`?"};
  }
  arguments.insert(arguments.begin(), "analyze");
}

std::string version_line() {
  auto line = "memprof-gpu " + std::string{version()} + " (back ends:";
  for (auto const name : built_backends()) line.append(" ").append(name).append(",");
  line.back() = ')';
  return line;
}

/// False if help was asked for, and has been printed.
bool parse_with(CLI::App& app, offered_command const& command, std::vector<std::string> arguments) {
  app.get_formatter()->column_width(30);
  std::ranges::reverse(arguments);
  try {
    app.parse(arguments);
    return true;
  } catch (CLI::Success const& done) {
    app.exit(done);
    return false;
  } catch (CLI::ParseError const& failure) {
    for (auto const& word : app.remaining(true)) {
      if (auto const meant = flag_meant(command, word); !meant.empty())
        throw usage_error{
            fmt::format("{} has no option {}. Did you mean {}?", command.name, word, meant)};
    }
    throw usage_error{failure.what()};
  }
}

}  // namespace

bool asks_to_run(std::span<std::string const> arguments) {
  return !arguments.empty() && arguments.front() == "run" &&
         (!is_a_path("run") || std::ranges::count(arguments, "--") > 0);
}

std::vector<std::string> parse_run(offered_command const& run, std::vector<std::string> arguments) {
  auto const dashes = std::ranges::find(arguments, "--");
  std::vector<std::string> const after(dashes, arguments.end());
  arguments.erase(dashes, arguments.end());

  CLI::App app{"", "memprof-gpu"};
  auto const& parser = *add_command(app, run, true).prefix_command();
  if (!parse_with(app, run, std::move(arguments))) return {};
  // Without `--`, the command starts at the first word that is no option.
  auto command = parser.remaining();
  if (!command.empty() && command.front().starts_with('-'))
    throw usage_error{"run has no option " + command.front()};
  command.insert(command.end(), after.begin() + (command.empty() && !after.empty() ? 1 : 0),
                 after.end());
  if (command.empty())
    throw usage_error{"run needs a command, as in: memprof-gpu run -- python train.py"};
  return command;
}

offered_command const* parse(std::span<offered_command const> commands,
                             std::vector<std::string> arguments) {
  if (arguments.empty()) throw usage_error{"no path or command was given"};
  if (arguments.front() == "help" && !is_a_path("help")) {
    arguments.erase(arguments.begin());
    arguments.emplace_back("--help");
  }
  auto const end_of_flags = std::ranges::find(arguments, "--");
  auto const all = std::find(arguments.begin(), end_of_flags, "--help-all");
  bool const shows_all = all != end_of_flags;
  if (shows_all) *all = "--help";
  if (auto const& first = arguments.front();
      first == "--version" || first == "--help" || first == "-h") {
    std::cout << (first == "--version" ? version_line() + '\n' : overview(commands));
    return nullptr;
  }

  lead_with_command(commands, arguments);
  auto const& chosen = *std::ranges::find(commands, arguments.front(), &offered_command::name);
  CLI::App app{"", "memprof-gpu"};
  add_command(app, chosen, shows_all);
  return parse_with(app, chosen, std::move(arguments)) ? &chosen : nullptr;
}

}  // namespace memprof::cli
