#include "report/fitting.hpp"

namespace memprof::page {
namespace {

using views = std::vector<pool_view>;

/// The views of each trace that has some, apart by whether a reader will open it first.
struct sorted_views {
  explicit sorted_views(std::span<run_survey> runs) {
    for (auto& run : runs) {
      auto const wanted = notable_traces(run);
      for (std::size_t i = 0; i < run.views.size(); ++i)
        (std::ranges::count(wanted, i) > 0 ? notable : others).push_back(&run.views[i]);
    }
  }

  std::vector<views*> notable;
  std::vector<views*> others;
};

bool thin_all(std::span<views* const> traces) {
  bool any = false;
  for (auto* each : traces) {
    for (auto& view : *each) any = thin(view) || any;
  }
  return any;
}

/// The later half.
bool leave_out(std::vector<views*>& traces) {
  if (traces.empty()) return false;
  for (auto* each : traces | std::views::drop(traces.size() / 2)) each->clear();
  traces.resize(traces.size() / 2);
  return true;
}

}  // namespace

std::string fitting_page(std::span<run_survey> runs, diff_result const* changes,
                         report_options const& options, source_files& sources) {
  constexpr std::size_t most_bytes = 10'000'000;
  sorted_views all{runs};
  // How well a view compresses is only known once it is written.
  for (std::size_t round = 0;; ++round) {
    auto page = page_of(runs, changes, sources);
    if (page.size() < most_bytes || options.samples > 0 || options.blocks > 0) return page;
    // The notable traces are spared at first, but may be what is large.
    bool const are_others_thinned = thin_all(all.others);
    bool const spares_notable = are_others_thinned && round < 2;
    bool const are_notable_thinned = !spares_notable && thin_all(all.notable);
    if (!are_others_thinned && !are_notable_thinned && !leave_out(all.others)) return page;
  }
}

}  // namespace memprof::page
