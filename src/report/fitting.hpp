#pragma once

#include "memprof/report.hpp"
#include "report/data/page.hpp"

namespace memprof::page {

/// The page, with as much left out as it takes to stay under 10 MB. Nothing is if `options` ask for
/// a number of points or blocks.
std::string fitting_page(std::span<run_survey> runs, diff_result const* changes,
                         report_options const& options, source_files& sources);

}  // namespace memprof::page
