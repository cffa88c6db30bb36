#pragma once

#include <set>
#include <span>
#include <string>
#include <vector>

#include "analysis/subject.hpp"
#include "io/find_files.hpp"
#include "memprof/results.hpp"

namespace memprof::jobs {

/// Puts the plans of the modules that a job names in place of each trace's pools.
class module_opener {
 public:
  explicit module_opener(std::span<std::string const> patterns) : _patterns{patterns} {}

  /// Leaves `trace` as it is if no module is named, unless it holds nothing but one.
  /// @throws input_error if the only module to open is damaged
  void open(model::trace& trace);

  /// @throws usage_error if the job names a module that no trace has
  void finish() const;

 private:
  bool is_wanted(model::compiled_module const& module);

  std::span<std::string const> _patterns;
  bool _has_seen_a_trace = false;
  std::set<std::string> _names;
  std::set<std::string> _matched_patterns;
};

/// `analysis::summarize`, with the plan of the module at each peak. No other module is decoded.
std::vector<pool_summary> summarize_with_plans(analysis::subject const& asked,
                                               analyze_options const& options);

/// xprof writes a copy of each module beside a trace that it opens. Those met in a folder go.
void drop_copies_of_modules(std::vector<io::found_file>& files);

}  // namespace memprof::jobs
