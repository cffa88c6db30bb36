#pragma once

#include <functional>
#include <set>
#include <vector>

#include "analysis/subject.hpp"
#include "io/find_files.hpp"
#include "job/backend_switch.hpp"
#include "job/module_opener.hpp"
#include "memprof/results.hpp"

namespace memprof::jobs {

/// Takes the traces of a job through a question, one at a time.
class job_runner {
 public:
  /// May set the trace's remark.
  using question = std::function<void(analysis::subject const&, trace_info&)>;

  /// @throws usage_error, input_error if the paths hold no trace
  explicit job_runner(job const& settings);

  std::size_t trace_count() const { return _files.size(); }

  /// Reads one trace, and asks. A file that cannot be read gives a failed trace, not an exception.
  trace_info ask(std::size_t index, question const& asked);

  /// The name of the back end that answered.
  /// @throws usage_error if the job names a pool or a module that no trace has
  std::string finish();

 private:
  void read_and_ask(trace_info& info, question const& asked);
  std::vector<model::pool const*> select_pools(model::trace const& trace);

  job const& _settings;
  std::vector<io::found_file> _files;
  backend_switch _backends;
  module_opener _modules{_settings.modules};
  std::set<std::string> _pool_names;
  std::set<std::string> _matched_patterns;
};

}  // namespace memprof::jobs
