#include "cli/completion.hpp"

#include <fmt/ranges.h>

#include "render/escape.hpp"

namespace memprof::cli {
namespace {

using jobs::flag;

bool is_positional(flag const& each) { return !each.name.starts_with('-'); }

bool takes_a_path(flag const& each) {
  return each.value_type == "FILE" || each.value_type == "PATH" || each.value_type == "FOLDER";
}

/// `-o` and `--output`; none if the command line lacks it.
std::vector<std::string> spellings_of(flag const& each) {
  if (each.is_for_python || is_positional(each)) return {};
  auto const comma = each.name.find(',');
  if (comma == std::string::npos) return {each.name};
  return {each.name.substr(0, comma), each.name.substr(comma + 1)};
}

std::string words_of(flag const& each) {
  std::string all;
  for (std::string word : std::vector<std::string>(each.words.begin(), each.words.end())) {
    std::ranges::replace(word, ' ', '-');
    all += (all.empty() ? "" : " ") + word;
  }
  return all;
}

constexpr std::string_view bash_script = R"(_memprof_gpu() {{
  local typed=${{COMP_WORDS[COMP_CWORD]}} previous=${{COMP_WORDS[COMP_CWORD - 1]}} command=${{COMP_WORDS[1]}}
  local commands='{commands}' words=
  [[ " ${{COMP_WORDS[*]:0:COMP_CWORD}} " != *' -- '* ]] || return 0
  [[ $COMP_CWORD -gt 1 && " $commands " == *" $command "* ]] || command=analyze
  [[ $previous != = ]] || previous=${{COMP_WORDS[COMP_CWORD - 2]}}
  case $command:$previous in
{values}    *:help) words=$commands ;;
    *)
      if [[ $typed == -* ]]; then
        case $command in
{flags}        esac
      elif [[ $COMP_CWORD -eq 1 ]]; then
        words=$commands
      fi
      ;;
  esac
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$typed")
}}
complete -o default -F _memprof_gpu memprof-gpu
)";

constexpr std::string_view zsh_script = R"(#compdef memprof-gpu
_memprof_gpu() {{
  local command=analyze
  local -a ours=(
{commands}  )
  if [[ ( CURRENT -eq 2 && $PREFIX != -* ) || ( CURRENT -eq 3 && $words[2] == help ) ]]; then
    _describe command ours
    (( CURRENT == 3 )) || _files
    return
  fi
  if [[ -n ${{(M)ours:#$words[2]:*}} ]]; then
    command=$words[2]
    shift words
    (( CURRENT-- ))
  fi
  local dashes=$words[(i)--]
  if [[ $command == run ]] && (( dashes < CURRENT )); then
    shift $dashes words
    (( CURRENT -= dashes ))
    _normal
    return
  fi
  case $command in
{flags}  esac
}}
if [[ $zsh_eval_context[-1] == loadautofunc ]]; then _memprof_gpu "$@"; else compdef _memprof_gpu memprof-gpu; fi
)";

/// As `_arguments` takes it, after the flag's name.
std::string zsh_meaning(flag const& each) {
  std::string help;
  for (char const c : each.help) {
    if (c == '[' || c == ']' || c == ':' || c == '\\') help += '\\';
    help += c;
  }
  if (each.value_type.empty()) return fmt::format("[{}]", help);
  if (takes_a_path(each)) return fmt::format("[{}]:path:_files", help);
  return fmt::format("[{}]:value:({})", help, words_of(each));
}

std::string zsh_arguments(offered_command const& command) {
  std::string text;
  for (auto const& each : command.flags.all()) {
    auto const add = [&](std::string const& spec) {
      text += " \\\n      " + render::for_shell(spec);
    };
    if (is_positional(each))
      add(each.words.empty() ? "*:path:_files" : fmt::format("1:value:({})", words_of(each)));
    for (auto const& name : spellings_of(each))
      add(fmt::format("{}{}{}{}", each.repeatable ? "*" : "", name,
                      name.starts_with("--") && !each.value_type.empty() ? "=" : "",
                      zsh_meaning(each)));
  }
  return text;
}

}  // namespace

std::string bash_completion(std::span<offered_command const> commands) {
  std::string names = "help";
  std::string values;
  std::string flags;
  for (auto const& command : commands) {
    names += ' ' + command.name;
    std::string own = "--help --help-all";
    for (auto const& each : command.flags.all()) {
      auto const spellings = spellings_of(each);
      for (auto const& name : spellings) own += ' ' + name;
      if (each.words.empty() || each.is_for_python) continue;
      values += fmt::format("    {}:{}) words='{}' ;;\n", command.name,
                            spellings.empty() ? command.name : spellings.back(), words_of(each));
    }
    flags += fmt::format("          {}) words='{}' ;;\n", command.name, own);
  }
  return fmt::format(bash_script, fmt::arg("commands", names), fmt::arg("values", values),
                     fmt::arg("flags", flags));
}

std::string zsh_completion(std::span<offered_command const> commands) {
  std::string names;
  std::string flags;
  for (auto const& command : commands) {
    names += fmt::format("    {}\n",
                         render::for_shell(fmt::format("{}:{}", command.name, command.about)));
    flags += fmt::format("    {}) _arguments -S{} ;;\n", command.name, zsh_arguments(command));
  }
  return fmt::format(zsh_script, fmt::arg("commands", names), fmt::arg("flags", flags));
}

}  // namespace memprof::cli
