#pragma once

#include "questions/command.hpp"

namespace memprof::questions {

/// Defined in answers.hpp, and instantiated beside each command. So a command needs no header.
template <typename Command>
std::unique_ptr<command> make();

template <typename... Commands>
struct command_list {
  static std::array<std::unique_ptr<command>, sizeof...(Commands)> make_all() {
    return {make<Commands>()...};
  }
};

/// Every command, in the order of the help.
using registry = command_list<
    struct analyze_command, struct live_command, struct timeline_command, struct blocks_command,
    struct sites_command, struct events_command, struct oom_command, struct growth_command,
    struct ranks_command, struct diff_command, struct check_command, struct modules_command,
    struct cost_command, struct plan_command, struct whatif_command, struct predict_command,
    struct advise_command, struct report_command, struct export_command, struct pack_command,
    struct merge_command, struct bench_command, struct devices_command>;

}  // namespace memprof::questions
