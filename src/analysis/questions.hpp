#pragma once

#include <vector>

#include "analysis/subject.hpp"
#include "memprof/results.hpp"

// One source file for each. memprof.hpp says what they answer.

namespace memprof::analysis {

std::vector<pool_summary> summarize(subject const& asked, analyze_options const& options);
std::vector<pool_live> find_live(subject const& asked, live_options const& options);
std::vector<pool_timeline> sample_timelines(subject const& asked, timeline_options const& options);
std::vector<pool_blocks> find_blocks(subject const& asked, blocks_options const& options);
std::vector<pool_sites> total_sites(subject const& asked, sites_options const& options);

}  // namespace memprof::analysis
