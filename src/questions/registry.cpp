#include "questions/command.hpp"

namespace memprof::questions {

constexpr std::array registry{
    make<struct analyze_command>,  // What a bare path means.
    make<struct live_command>,    make<struct timeline_command>, make<struct blocks_command>,
    make<struct sites_command>,   make<struct events_command>,   make<struct oom_command>,
    make<struct growth_command>,  make<struct ranks_command>,    make<struct diff_command>,
    make<struct check_command>,   make<struct modules_command>,  make<struct cost_command>,
    make<struct plan_command>,    make<struct whatif_command>,   make<struct report_command>,
    make<struct export_command>,  make<struct pack_command>,     make<struct merge_command>,
    make<struct bench_command>,   make<struct devices_command>,
};

std::vector<std::unique_ptr<command>> all_commands() {
  std::vector<std::unique_ptr<command>> all(registry.size());
  std::ranges::transform(registry, all.begin(), [](auto make_one) { return make_one(); });
  return all;
}

}  // namespace memprof::questions
