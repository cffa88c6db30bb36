#pragma once

#include "questions/command.hpp"

namespace memprof::questions {

/// Defined in answers.hpp, and instantiated beside each command. So a command needs no header.
template <typename Command>
std::unique_ptr<command> make();

struct listed_command {
  std::string_view task;  ///< Its heading in the help.
  std::unique_ptr<command> asked;
};

template <typename... Commands>
struct command_group {
  static void add_to(std::vector<listed_command>& all, std::string_view task) {
    (all.push_back({task, make<Commands>()}), ...);
  }
};

using for_the_cause =
    command_group<struct analyze_command, struct oom_command, struct growth_command,
                  struct ranks_command, struct report_command>;
using for_fitting =
    command_group<struct advise_command, struct predict_command, struct whatif_command>;
using for_ci = command_group<struct check_command, struct diff_command>;
using for_details =
    command_group<struct live_command, struct timeline_command, struct blocks_command,
                  struct sites_command, struct events_command, struct export_command>;
using for_plans = command_group<struct modules_command, struct cost_command, struct plan_command>;
using for_large_jobs = command_group<struct pack_command, struct merge_command,
                                     struct bench_command, struct devices_command>;

/// In the order of the help.
std::vector<listed_command> all_commands();

}  // namespace memprof::questions
