#include "job/job_runner.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <fnmatch.h>
#include <tbb/global_control.h>
#include <tbb/task_arena.h>

#include <filesystem>

#include "memprof/errors.hpp"
#include "readers/formats.hpp"

namespace memprof::jobs {
namespace {

constexpr std::size_t max_threads = 1024;

bool may_be_a_trace(io::found_file const& file) {
  if (file.named) return true;
  try {
    return readers::is_meant_as_a_trace(file.path, io::input_file{file.path}.head());
  } catch (input_error const&) {
    return readers::is_meant_as_a_trace(file.path, "");
  }
}

std::vector<io::found_file> find_traces(job const& settings) {
  if (settings.paths.empty()) throw usage_error{"no path was given"};
  auto files = io::find_files(settings.paths);
  std::set<std::string> companions;
  for (auto const& file : files) companions.insert(readers::companion_of(file.path));
  companions.erase("");
  std::erase_if(files, [&](auto const& file) { return companions.contains(file.path); });
  drop_copies_of_modules(files);
  auto const skipped = std::erase_if(files, std::not_fn(may_be_a_trace));
  if (files.empty()) {
    throw input_error{
        fmt::format("{}: no trace found among {} files", fmt::join(settings.paths, ", "), skipped)};
  }
  if (skipped > 0 && settings.on_note) {
    settings.on_note(
        fmt::format("passed over {} {}", skipped,
                    skipped == 1 ? "file that is not a trace" : "files that are not traces"));
  }
  return files;
}

void with_threads(std::size_t threads, std::function<void()> const& work) {
  if (threads == 0) {
    work();
    return;
  }
  threads = std::min(threads, max_threads);
  tbb::global_control const limit{tbb::global_control::max_allowed_parallelism, threads};
  tbb::task_arena{static_cast<int>(threads)}.execute(work);
}

/// By its name, as in `GPU_0_bfc` or `cuda:0`, but not `gpu_host_bfc`, which is host memory.
bool is_gpu_pool(std::string const& name) {
  auto const has = [&](char const* glob) { return fnmatch(glob, name.c_str(), FNM_CASEFOLD) == 0; };
  return (has("*gpu*") || has("*cuda*") || has("hip:*") || has("xpu:*")) && !has("*cpu*") &&
         !has("*_host*") && !has("*pinned*");
}

void record_problems(trace_info& info, model::problem_counts const& problems) {
  for (auto const& problem : model::problem_registry) {
    if (problems[problem.id] == 0) continue;
    info.problems.push_back({problem.name, problem.meaning, problems[problem.id]});
    if (problem.loses_events) info.status = trace_status::partial;
  }
}

}  // namespace

job_runner::job_runner(job const& settings)
    : _settings{settings}, _files{find_traces(settings)}, _backends{settings} {}

std::vector<model::pool const*> job_runner::select_pools(model::trace const& trace) {
  std::vector<model::pool const*> selected;
  for (auto const& pool : trace.pools) {
    _pool_names.insert(pool.name);
    bool wanted = _settings.pools.empty();
    for (auto const& pattern : _settings.pools) {
      if (pattern != pool.name && fnmatch(pattern.c_str(), pool.name.c_str(), 0) != 0) continue;
      _matched_patterns.insert(pattern);
      wanted = true;
    }
    if (wanted && (!_settings.gpu_pools_only || is_gpu_pool(pool.name))) selected.push_back(&pool);
  }
  return selected;
}

void job_runner::read_and_ask(trace_info& info, question const& asked) {
  readers::format const* format = nullptr;
  auto trace = [&] {
    io::input_file file{info.path};
    format = readers::recognise(file.head());
    if (!format) throw input_error{readers::explain_unrecognised(file)};
    info.format = format->name;
    std::error_code not_a_file;
    if (auto const bytes = std::filesystem::file_size(info.path, not_a_file); !not_a_file) {
      _backends.expect_file(bytes);
    }
    if (format->read_graph) return format->read_graph(file, model::memory_store(), _settings.graph);
    return format->read(file, model::memory_store());
  }();
  _modules.open(trace);
  info.host = trace.host;
  info.rank = trace.rank;
  info.start_ns = trace.base_ns;
  info.has_clock = trace.clock == model::clock_kind::time;
  info.remark = trace.remark;

  auto problems = trace.problems;
  analysis::site_namer const site_namer{trace.names, _settings.framework_paths};
  auto const pools = select_pools(trace);
  if (_settings.gpu_pools_only && pools.empty() && !trace.pools.empty()) {
    info.remark = "No pool is on a GPU.";
  }
  asked({trace, pools, std::bind_front(&backend_switch::replay, &_backends), problems, site_namer},
        info);
  record_problems(info, problems);
  if (!trace.pools.empty() || !info.remark.empty()) return;
  info.remark = info.status == trace_status::partial
                    ? "No memory event could be read."
                    : fmt::format("No memory events. {}", format->recording_advice);
}

trace_info job_runner::ask(std::size_t index, question const& asked) {
  auto const& file = _files[index];
  trace_info info;
  info.path = file.path;
  auto const fail = [&](std::string_view cause) {
    info.status = trace_status::failed;
    info.error = fmt::format("{}: {}", file.path, cause);
  };
  try {
    if (!file.error.empty()) throw input_error{file.error};
    with_threads(_settings.threads, [&] { read_and_ask(info, asked); });
  } catch (input_error const& failure) {
    fail(failure.what());
  } catch (std::bad_alloc const&) {
    fail("too large: this machine ran out of memory");
  } catch (verify_error const& failure) {
    throw verify_error{fmt::format("{}: {}", file.path, failure.what())};
  }
  return info;
}

std::string job_runner::finish() {
  _modules.finish();
  for (auto const& pattern : _settings.pools) {
    if (_matched_patterns.contains(pattern) || _pool_names.empty()) continue;
    throw usage_error{
        fmt::format("no pool matches '{}'; there are: {}", pattern, fmt::join(_pool_names, ", "))};
  }
  return _backends.finish();
}

}  // namespace memprof::jobs
