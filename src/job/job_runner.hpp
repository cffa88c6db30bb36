#pragma once

#include <functional>
#include <vector>

#include "job/files/job_files.hpp"
#include "job/gpus/backend_switch.hpp"
#include "job/module_opener.hpp"
#include "job/options/pool_filter.hpp"
#include "job/resources/memory_budget.hpp"
#include "memprof/memory_watch.hpp"
#include "model/job_log.hpp"

namespace memprof::jobs {

/// Takes the selected traces of a job through a question, several at a time.
/// A file that cannot be read gives a failed trace, not an exception.
class job_runner {
 public:
  /// Each is given a trace's index, is called from any thread, and may set the trace's remark.
  using question = std::function<void(replay::selected_trace const&, trace_info&, std::size_t)>;
  using visitor = std::function<void(model::trace&, trace_info&, std::size_t)>;

  /// @throws usage_error, input_error if the paths hold no trace
  explicit job_runner(job const& settings, file_search const& search = {});

  /// Sorted by path.
  std::span<job_file const> files() const { return _files; }

  /// What each of `files` said, if the search takes logs and it is one. Call it after reading.
  std::vector<model::job_log> take_logs() { return std::move(_logs); }

  /// For what reproduces a tool that has its own way with a TPU's program stack.
  void keep_stack_apart() { _keeps_stack_apart = true; }

  /// Hands over each trace as its file has it.
  std::vector<trace_info> read_all(visitor const& visit);
  /// Asks of the selected pools of each trace, in the selected window.
  std::vector<trace_info> ask_all(question const& asked);

  /// Gathers what `pools_of(selected_trace, trace_info&)` says of each trace, and finishes.
  template <typename Pool>
  result<Pool> collect(auto const& pools_of) {
    std::vector<std::vector<Pool>> pools(_files.size());
    auto infos = ask_all([&](replay::selected_trace const& selected, trace_info& trace,
                             std::size_t index) { pools[index] = pools_of(selected, trace); });
    result<Pool> answer{finish(), {}};
    answer.traces.reserve(infos.size());
    for (std::size_t index = 0; auto& info : infos) {
      answer.traces.push_back({std::move(info), std::move(pools[index++])});
    }
    return answer;
  }

  /// @throws usage_error if the job names a pool, a module or a step that no trace has
  job_info finish();

 private:
  std::vector<trace_info> read_each(std::vector<job_file> const& files, visitor const& visit);
  void ask(model::trace& trace, trace_info& info, std::size_t index, question const& asked);

  void keep_listed_ranks(bool has_logs);
  void keep_worst();

  job const& _settings;
  notifier _user{_settings};
  memory_watch _watch{_settings};
  memory_budget _memory{_settings};
  backend_switch _backends{_settings, _memory.store(), _user};
  module_opener _modules{_settings};
  pool_filter _pools{_settings};
  std::vector<job_file> _files;
  bool _takes_logs;
  std::vector<model::job_log> _logs;
  job_info _info;
  bool _keeps_stack_apart = false;
  std::atomic<bool> _has_found_steps = false;
  std::atomic<bool> _has_inferred_steps = false;
};

/// For a question about whole traces.
/// @throws usage_error if `settings` has a window or steps
void refuse_window(job const& settings, std::string_view command);

bool has_window(job const& settings);

}  // namespace memprof::jobs
