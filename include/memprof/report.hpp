#pragma once

#include <iosfwd>

#include "memprof/access.hpp"
#include "memprof/diff.hpp"

// One HTML file that opens offline. docs/report.md describes the page.

namespace memprof {

/// How much of each pool the page holds. With 0, the pools share a page of under 10 MB.
struct report_options {
  std::size_t samples = 0;  ///< Points in time.
  std::size_t stacks = 0;   ///< Whole stacks at each listed moment; the rest are summed by site.
  std::size_t blocks = 0;   ///< Single blocks of each trace; the smaller ones are summed.
  /// Folders with the program's Python files. The page then shows the line of each frame.
  std::vector<std::string> source_folders{};
};

/// Something that the top of the page says.
struct headline {
  std::string title;
  std::string text;
  std::vector<std::string> details;
};

struct job_report {
  std::vector<input_report> inputs;  ///< One; for a diff, the old run and then the new.
  std::string html;
  /// What is wrong, the worst first; or else the peak. Empty for a diff.
  std::vector<headline> headlines{};
  std::vector<access_limit> source_limits{};  ///< On who may read the lines that it shows.
};

/// What was found in a trace or a job, with each pool's memory over time and what held it.
/// Saved results of `analyze` are taken too, and give a coarser page.
job_report report(job const& input, report_options const& options = {});

/// What `diff` finds, with the report of each run.
job_report report_diff(job const& old_run, job const& new_run, diff_options const& changes = {},
                       report_options const& options = {});

void write_page(std::ostream& out, job_report const& answer);

}  // namespace memprof
