#include "job/options/selection.hpp"
#include "job/worst_pools.hpp"
#include "questions/compare/diff/changes.hpp"
#include "questions/compare/sides.hpp"
#include "questions/oom/failures.hpp"
#include "questions/saved/summaries.hpp"
#include "report/cards.hpp"
#include "report/fitting.hpp"

namespace memprof {

using namespace page;

namespace {

/// A notable trace of a large job is read again, and shown as if the job had this many.
constexpr std::size_t notable_share = 32;

/// Up to this many, a trace that has a page to itself keeps every block.
constexpr std::size_t blocks_of_a_page = 200'000;

/// For one of `pools` that share a page, of a trace that may keep this many `blocks`.
detail share_of_page(std::size_t pools, std::size_t blocks, report_options const& options) {
  auto const share = [pools](std::size_t of_page, std::size_t least, std::size_t most) {
    return std::clamp(of_page / std::max<std::size_t>(pools, 1), least, most);
  };
  if (options.blocks > 0) blocks = std::min<std::size_t>(options.blocks, INT32_MAX);
  return {.points = options.samples > 0 ? options.samples : share(196'608, 64, 32'768),
          .are_points_given = options.samples > 0,
          .blocks = blocks,
          .block_stacks = std::max(blocks / 6, options.stacks),
          .bands = share(768, 12, 48),
          .stacks = options.stacks > 0 ? options.stacks : share(32'768, 8, 4'096),
          .pieces = share(98'304, 16, 16'384)};
}

/// `advise` reads a trace again, so it is asked only where memory is short or a size is given.
void add_advice(run_survey& run, job const& input) {
  auto const failures = all_failures(run.ooms);
  auto const ranked = worst_first(run.job);
  if (ranked.empty() || has_window(input)) return;
  auto const& path =
      failures.empty() ? ranked.front().trace->path : leading_failure(failures).trace->path;
  auto const& name =
      failures.empty() ? ranked.front().pool->name : leading_failure(failures).pool->name;
  auto const trace = index_of(run.job, path);
  auto const& pools = run.job.traces[trace].pools;
  auto const pool = std::ranges::find(pools, name, &pool_summary::name);
  auto& view = run.views[trace][static_cast<std::size_t>(pool - pools.begin())];
  bool const is_short =
      pool->ooms > 0 || (pool->capacity_bytes && pool->peak_bytes > *pool->capacity_bytes / 5 * 4);
  bool const has_categories =
      !view.past.bands[static_cast<std::size_t>(stacking::category)].empty();
  if (!(is_short || input.capacity_bytes) || !has_categories || !can_read_again(path, input))
    return;
  auto one = one_pool_of(input, path, name);
  one.capacity_bytes = input.capacity_bytes;
  view.advice = advice_for(one);
}

/// Reads the traces of one run, of `runs` that share a page.
class surveyor {
 public:
  surveyor(breakdown by, report_options options, std::size_t runs)
      : _by{std::move(by)}, _options{std::move(options)}, _runs{runs} {}

  run_survey survey(job const& input) {
    auto all = summaries_of(input, _by, [this](job const& traces) {
      job_runner runner{traces};
      _share = _runs * runner.files().size();
      _blocks = std::max<std::size_t>(blocks_of_a_page / std::max<std::size_t>(_share, 1), 16);
      auto answer = read(runner);
      answer.selection = describe_selection(traces, _by);
      return answer;
    });
    auto run = survey_run(std::move(all), std::exchange(_by_path, {}));
    add_remedies(run.ooms, input);
    if (run.views.size() > 1) look_closer(run, input);
    add_advice(run, input);
    return run;
  }

 private:
  summaries read(job_runner& runner) {
    return runner.collect<pool_summary>([this](selected_trace const& selected, trace_info& trace) {
      auto const blocks = trace.path == _foremost ? blocks_of_a_page / _runs : _blocks;
      auto found = survey_trace(selected, _by,
                                share_of_page(_share * selected.pools.size(), blocks, _options));
      auto pools = std::exchange(found.pools, {});
      std::scoped_lock const lock{_mutex};
      _by_path.emplace(trace.path, std::move(found));
      return pools;
    });
  }

  void look_closer(run_survey& run, job notable) {
    notable.paths.clear();
    bool const is_large = _share > 2 * notable_share;
    for (bool is_first = true; auto const index : notable_traces(run)) {
      auto const& path = run.job.traces[index].path;
      auto const& views = run.views[index];
      if (std::exchange(is_first, false)) _foremost = path;
      bool const lacks_blocks =
          path == _foremost &&
          std::ranges::any_of(views, [](auto const& each) { return each.past.omitted_blocks > 0; });
      if ((is_large || lacks_blocks) && !views.front().is_sketch && can_read_again(path, notable))
        notable.paths.push_back(path);
    }
    if (notable.paths.empty()) return;
    notable.ranks = {};
    notable.graph.is_for_other_side = true;
    notable.on_note = {};
    notable.on_progress = {};
    notable.part = shard{};  // What the job names and these lack, another trace has.
    _share = std::min(_share, notable_share);
    _blocks = blocks_of_a_page / _share;
    job_runner runner{notable};
    read(runner);
    for (auto& [path, found] : _by_path) {
      auto& views = run.views[index_of(run.job, path)];
      if (found.views.size() == views.size()) views = std::move(found.views);
    }
  }

  breakdown _by;
  report_options _options;
  std::size_t _runs;
  std::size_t _share = 0;
  std::size_t _blocks = 0;
  std::string
      _foremost;  ///< The trace that the page opens with. It has as many blocks as one alone.
  std::mutex _mutex;
  std::map<std::string, trace_survey> _by_path;
};

}  // namespace

job_report report(job const& input, report_options const& options) {
  memory_watch const watch{input};
  source_files sources{options.source_folders};
  auto run = surveyor{{}, options, 1}.survey(or_plans(input));
  auto html = fitting_page({&run, 1}, nullptr, options, sources);
  if (!options.source_folders.empty() && !sources.has_found_any() && input.on_note)
    input.on_note(
        "--source matched no frame; give the folder that holds the job's script, as it was when "
        "the job ran");
  return {{run.ranks.input}, std::move(html), headlines_of(run), sources.limits()};
}

job_report report_diff(job const& old_run, job const& new_run, diff_options const& changes,
                       report_options const& options) {
  memory_watch const watch{new_run};
  breakdown const by{changes.rows.by, 0, changes.rows.only};
  source_files sources{options.source_folders};
  std::vector<run_survey> runs;
  for (auto const* run : {&old_run, &new_run})
    runs.push_back(surveyor{by, options, 2}.survey(as_one_side(or_plans(*run))));
  expect_like_options(old_run, runs[0].job, new_run, runs[1].job, by);
  auto const top = changes.rows.top > 0
                       ? changes.rows.top
                       : share_of_page(runs[1].job.traces.size(), 0, options).stacks;
  auto const found = compare_runs(runs[0].job, runs[1].job, top);
  auto html = fitting_page(runs, &found, options, sources);
  return {{found.old_input, found.new_input}, std::move(html), {}, sources.limits()};
}

void write_page(std::ostream& out, job_report const& answer) { out << answer.html; }

}  // namespace memprof
