#include "job/job_runner.hpp"

#include <fmt/ranges.h>

#include "job/files/shards.hpp"
#include "job/options/graph_flags.hpp"
#include "job/processes/processes.hpp"
#include "job/processes/unnamed_ranks.hpp"
#include "job/ranks.hpp"
#include "job/resources/file_scheduler.hpp"
#include "job/trace_reader.hpp"
#include "job/worst_pools.hpp"
#include "readers/formats.hpp"
#include "render/text/layout.hpp"
#include "replay/event_order.hpp"
#include "replay/program_stack.hpp"
#include "replay/steps/window.hpp"

namespace memprof::jobs {

using namespace render;
using namespace replay;

namespace {

std::string describe_steps(found_window const& found) {
  if (!found.all_steps) return "The file marks no steps.";
  return fmt::format("No such step: the file has events in steps {} to {}.", found.all_steps->first,
                     found.all_steps->last);
}

/// As much of each pool's summary as `worst_first` looks at.
std::vector<pool_summary> peaks_of(selected_trace const& selected) {
  std::vector<pool_summary> peaks;
  for (auto const& replayed : replay_pools(selected, {})) {
    auto& pool = peaks.emplace_back();
    pool.kind = replayed.pool->kind;
    pool.peak_bytes = replayed.bytes(replayed.answer.peak.level);
    pool.ooms = std::ssize(failed_rows(replayed.pool->notices, selected.window));
  }
  return peaks;
}

}  // namespace

bool has_window(job const& settings) {
  return settings.window.from || settings.window.until || settings.steps;
}

void refuse_window(job const& settings, std::string_view command) {
  if (!has_window(settings)) return;
  throw usage_error{
      fmt::format("{} covers whole traces, so --step, --from and --until do not apply", command)};
}

job_runner::job_runner(job const& settings, file_search const& search)
    : _settings{settings}, _takes_logs{search.takes_logs} {
  auto const& [from, until] = settings.window;
  if (from && until && from->on == until->on && from->value > until->value) {
    throw usage_error{"--from is later than --until"};
  }
  if (settings.ranks.worst && settings.part)
    throw usage_error{"a shard cannot tell the worst rank"};
  with_threads(settings.threads, [&] {
    auto found = find_traces(_settings, _user, search);
    _files = std::move(found.files);
    _info.shards = std::move(found.shards);
  });
  if (!settings.graph.run_metadata.empty() && !settings.graph.fetches.empty()) {
    throw usage_error{"--fetch does not apply to a recorded run, which --run-metadata gives"};
  }
  if (!settings.graph.is_for_other_side && !_info.shards)
    refuse_unused_graph_flags(settings.graph, _files);

  // A log may speak of any rank.
  std::vector<job_file> logs;
  std::ranges::copy_if(_files, std::back_inserter(logs), &job_file::is_log);
  std::erase_if(_files, std::mem_fn(&job_file::is_log));
  if (!settings.ranks.listed.empty()) keep_listed_ranks(!logs.empty());
  if (settings.ranks.worst && _files.size() > 1) keep_worst();
  std::ranges::move(logs, std::back_inserter(_files));
  std::ranges::sort(_files, {}, &job_file::path);
  if (settings.part && !_info.shards) _info.shards = keep_shard(_files, *settings.part);
}

void job_runner::keep_listed_ranks(bool has_logs) {
  auto const is_unsure = [this](job_file const& file) {
    return !file.rank_is_final || (!file.rank && !file.is_pipe && _settings.rank_pattern.empty() &&
                                   readers::traits_of(file.format).is_dump);
  };
  std::vector<job_file> unsure;
  std::ranges::copy_if(_files, std::back_inserter(unsure), is_unsure);
  auto read = read_each(unsure, [](auto&&... /*unused*/) {});
  if (_settings.rank_pattern.empty()) find_unnamed_ranks(pointers_to<trace_info>(read));
  std::vector<std::int64_t> ranks;
  for (std::size_t i = 0, next = 0; i < _files.size(); ++i) {
    if (is_unsure(_files[i])) _files[i].rank = read[next++].rank;
    if (auto const rank = _files[i].rank) ranks.push_back(*rank);
  }

  auto const is_unlisted = [this](std::optional<std::int64_t> rank) {
    return !rank || !contains(_settings.ranks.listed, *rank);
  };
  std::erase_if(_files, [&](job_file const& file) {
    bool const may_be_a_log = _takes_logs && file.is_pipe && !file.rank;
    return is_unlisted(file.rank) && !may_be_a_log;
  });
  if (_files.empty() && !has_logs) {
    throw usage_error{ranks.empty()
                          ? "no trace states a rank, or has one in its path; try --rank-pattern"
                          : "no trace has such a rank; there are: " + format_ranges(ranks)};
  }
  if (!ranks.empty()) _info.missing_ranks = absent_ranks(_settings.ranks.listed, ranks);
}

void job_runner::keep_worst() {
  if (std::ranges::any_of(_files, &job_file::is_pipe)) {
    throw usage_error{"--rank worst reads a trace twice, which a pipe does not allow"};
  }
  result<pool_summary> all;
  all.traces.resize(_files.size());
  auto infos = ask_all([&](selected_trace const& selected, trace_info& /*trace*/,
                           std::size_t index) { all.traces[index].pools = peaks_of(selected); });
  for (std::size_t i = 0; i < infos.size(); ++i) static_cast<trace_info&>(all.traces[i]) = infos[i];
  auto const ranked = worst_first(all);
  if (ranked.empty()) return;  // Then the answer says what is wrong with each.

  auto const failed = std::ranges::count(infos, trace_status::failed, &trace_info::status);
  if (failed > 0) {
    _user.note(fmt::format("{} could not be read, and may be worse; analyze names the cause",
                           format_count(failed, "trace")));
  }
  _files = {_files[static_cast<std::size_t>(ranked.front().trace - all.traces.data())]};
  _files.front().rank = ranked.front().trace->rank;
}

std::vector<trace_info> job_runner::read_each(std::vector<job_file> const& files,
                                              visitor const& visit) {
  std::vector<trace_info> infos(files.size());
  _logs.assign(_takes_logs ? files.size() : 0, {});
  with_threads(_settings.threads, [&] {
    for_each_file(files, _memory, _user, [&](std::size_t index, io::byte_counter& taken) {
      file_visitor each{[&](model::trace& trace, trace_info& info) { visit(trace, info, index); }};
      if (_takes_logs) each.of_log = [&](model::job_log log) { _logs[index] = std::move(log); };
      infos[index] = read_trace(files[index], _settings, _memory.store(), taken, each);
    });
  });
  return infos;
}

std::vector<trace_info> job_runner::read_all(visitor const& visit) {
  auto infos = read_each(_files, visit);
  if (!_settings.graph.is_for_other_side && _files.size() == 1 && _files.front().is_pipe) {
    refuse_unused_graph_flags(_settings.graph, infos);  // Only now is the format of a pipe known.
  }
  // A shard sees too few of the files to tell, so `merge` does it.
  if (_settings.rank_pattern.empty() && !_settings.part)
    find_unnamed_ranks(pointers_to<trace_info>(infos));
  order_dumps(pointers_to<trace_info>(infos));
  if (_settings.ranks.listed.empty() && !_settings.ranks.worst &&
      (!_settings.part || _settings.part->count == 1)) {
    _info.missing_ranks = missing_ranks(pointers_to<trace_info const>(infos), _settings.world_size);
  }
  return infos;
}

std::vector<trace_info> job_runner::ask_all(question const& asked) {
  auto infos = read_all([&](model::trace& trace, trace_info& info, std::size_t index) {
    ask(trace, info, index, asked);
  });
  auto const first_read = std::ranges::find_if(infos, [](auto const& info) {
    return info.status != trace_status::failed && !info.traits.is_log;
  });
  if (_settings.steps && !_has_found_steps && first_read != infos.end() && !_settings.part) {
    throw usage_error{first_read->path + ": " + first_read->remark};
  }
  return infos;
}

void job_runner::ask(model::trace& trace, trace_info& info, std::size_t index,
                     question const& asked) {
  _modules.open(trace, _memory.store());
  info.remark = trace.remark;
  if (!_keeps_stack_apart) count_program_stack(trace, _memory.store());
  trace.problems.add(model::problem::deep_stack, count_deep_stacks(trace.names));
  site_namer const namer{trace.names, _settings.framework_paths};
  selected_trace selected{
      trace,          {},    std::bind_front(&backend_switch::replay, &_backends),
      trace.problems, namer, _memory.store()};
  _pools.set_capacity(trace.pools, &model::pool::capacity);
  for (auto const& pool : trace.pools) {
    if (_pools.keeps(pool)) selected.pools.push_back(&pool);
  }
  if (selected.pools.empty() && !trace.pools.empty()) _pools.explain_none(info);
  auto const window = find_window(selected, _settings.window, _settings.steps);
  if (!window.times) {
    info.remark = describe_steps(window);
    return;
  }
  if (window.steps_are_inferred && !_has_inferred_steps.exchange(true)) {
    _user.note("no steps are marked, so --step counts those that growth finds, from 1");
  }
  _has_found_steps = true;
  selected.window = *window.times;
  asked(selected, info, index);
}

job_info job_runner::finish() {
  if (!_settings.part) {  // Another shard may have what this one lacks.
    _modules.finish();
    _pools.finish();
  }
  _info.backend = _backends.finish();
  return _info;
}

}  // namespace memprof::jobs
