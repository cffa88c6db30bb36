#pragma once

#include <functional>
#include <span>
#include <string>

#include "cli/flags.hpp"
#include "cli/invocation.hpp"

namespace memprof::cli {

struct command {
  std::string name;
  std::string about;
  std::string example;  ///< Its arguments.
  flag_list flags{};
  std::function<void()> run{};
  /// What it writes, as `refuse_misleading_name` calls it, if `--format` does not say.
  std::function<std::string_view()> form{};
};

/// Sets the flags of the command that `arguments` choose, and returns it.
/// Null if they asked for help or the version, which is then printed.
/// @throws usage_error
command const* parse(std::span<command const> commands, std::vector<std::string> arguments);

command analyze_command(invocation& call);
command live_command(invocation& call);
command timeline_command(invocation& call);
command blocks_command(invocation& call);
command sites_command(invocation& call);
command oom_command(invocation& call);
command growth_command(invocation& call);
command modules_command(invocation& call);
command cost_command(invocation& call);
command plan_command(invocation& call);
command whatif_command(invocation& call);
command ranks_command(invocation& call);
command diff_command(invocation& call);
command check_command(invocation& call);
command report_command(invocation& call);
command export_command(invocation& call);
command pack_command(invocation& call);
command merge_command(invocation& call);
command bench_command(invocation& call);
command devices_command(invocation& call);

}  // namespace memprof::cli
