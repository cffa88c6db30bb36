#pragma once

#include <atomic>
#include <span>
#include <string>
#include <vector>

#include "io/find_files.hpp"
#include "job/options/name_patterns.hpp"
#include "replay/selected_trace.hpp"

namespace memprof::jobs {

/// Puts the plans of the modules that a job names in place of each trace's pools. Thread-safe.
class module_opener {
 public:
  explicit module_opener(job const& settings)
      : _patterns{settings.modules}, _without_events{settings.without_events} {}

  /// Leaves `trace` as it is if no module is named, unless it holds nothing but one.
  /// @throws input_error if the only module to open is damaged
  void open(model::trace& trace, model::column_store& store);

  /// @throws usage_error if the job names a module that no trace has
  void finish() const;

 private:
  name_patterns _patterns;
  fallback_plans _without_events;
  std::atomic<bool> _has_seen_a_trace = false;
};

/// The plans of one module of a trace, which receives their problems. No other module is decoded.
model::trace open_plans(replay::selected_trace const& selected, std::string const& module);

/// xprof writes a copy of each module beside a trace that it opens. Those met in a folder go.
void drop_copies_of_modules(std::vector<io::found_file>& files);

}  // namespace memprof::jobs
