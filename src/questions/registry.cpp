#include "questions/command.hpp"

namespace memprof::questions {

constexpr std::array registry{
    make<class analyze_command>,  // What a bare path means.
    make<class live_command>,    make<class timeline_command>, make<class blocks_command>,
    make<class sites_command>,   make<class events_command>,   make<class oom_command>,
    make<class growth_command>,  make<class ranks_command>,    make<class diff_command>,
    make<class check_command>,   make<class modules_command>,  make<class cost_command>,
    make<class plan_command>,    make<class whatif_command>,   make<class report_command>,
    make<class export_command>,  make<class pack_command>,     make<class merge_command>,
    make<class bench_command>,   make<class devices_command>,
};

std::vector<std::unique_ptr<command>> all_commands() {
  std::vector<std::unique_ptr<command>> all(registry.size());
  std::ranges::transform(registry, all.begin(), [](auto make_one) { return make_one(); });
  return all;
}

}  // namespace memprof::questions
