#include <sstream>

#include "analysis/other_series.hpp"
#include "analysis/plan.hpp"
#include "analysis/questions.hpp"
#include "analysis/upstream/xprof.hpp"
#include "job/job_runner.hpp"
#include "job/selection.hpp"
#include "memprof/memprof.hpp"
#include "writers/tensorflow.hpp"
#include "writers/visualdl.hpp"
#include "writers/writers.hpp"

namespace memprof {
namespace {

/// `if_empty` is the remark for a trace that has pools, but none to show.
template <typename Pool, typename Options>
result<Pool> ask_each(job const& input, Options const& options,
                      std::vector<Pool> (*question)(analysis::subject const&, Options const&),
                      std::string_view if_empty = {}) {
  return jobs::job_runner{input}.collect<Pool>(
      [&](analysis::subject const& asked, trace_info& trace) {
        auto pools = question(asked, options);
        if (pools.empty() && !asked.pools.empty()) trace.remark = if_empty;
        return pools;
      });
}

std::string export_document(analysis::subject const& asked, job const& input,
                            export_options const& options) {
  std::ostringstream document;
  switch (options.to) {
    case export_format::xprof:
      writers::write_xprof(document, analysis::xprof::memory_profile(asked, options.samples));
      break;
    case export_format::tf_timeline:
      writers::write_tf_timeline(document, analysis::tensorflow::list_events(
                                               asked, !input.pools.empty(), options.min_bytes));
      break;
    case export_format::grappler:
      writers::write_grappler(document, analysis::tensorflow::find_peaks(asked, options.brief));
      break;
    case export_format::visualdl:
      return writers::visualdl_json(analysis::visualdl::memory_views(asked, options.visualdl),
                                    asked.trace.names.strings, options.visualdl.time_unit);
    case export_format::tensorboard:
      throw usage_error{"TensorBoard logs are a folder: call export_tensorboard"};
  }
  return std::move(document).str();
}

}  // namespace

result<pool_summary> analyze(job const& input, analyze_options const& options) {
  auto answer = ask_each(input, options, jobs::summarize_with_plans);
  answer.selection = jobs::describe_selection(input, options.rows.by);
  return answer;
}

result<pool_live> live(job const& input, live_options const& options) {
  return ask_each(input, options, analysis::find_live, "The file records no failed allocation.");
}

result<pool_timeline> timeline(job const& input, timeline_options const& options) {
  if (options.which != timeline_options::curve::allocated) {
    return ask_each(input, options, analysis::sample_other_curve,
                    "The file does not tell how much was reserved.");
  }
  return ask_each(input, options, analysis::sample_timelines);
}

result<pool_blocks> blocks(job const& input, blocks_options const& options) {
  return ask_each(input, options, analysis::find_blocks);
}

result<pool_sites> sites(job const& input, sites_options const& options) {
  return ask_each(input, options, analysis::total_sites);
}

result<graph_cost> cost(job const& input, cost_options const& options) {
  jobs::refuse_window(input, "cost");
  if (input.capacity_bytes) throw usage_error{"cost is about time, so --capacity does not apply"};
  auto detailed = input;
  detailed.graph.keep_details = options.per_node || options.verbose;
  return ask_each(detailed, options, analysis::tensorflow::total_costs);
}

result<pool_plan> plan(job const& input, plan_options const& options) {
  jobs::refuse_window(input, "plan");
  return ask_each(input, options, analysis::explain_plan);
}

export_result export_trace(job const& input, export_options const& options) {
  jobs::refuse_window(input, "this export");
  jobs::job_runner runner{input};
  if (runner.files().size() != 1) {
    throw usage_error{"export takes one trace, but " + std::to_string(runner.files().size()) +
                      " were found; name a file, or choose with --rank"};
  }
  export_result answer;
  auto const write = [&](analysis::subject const& asked, trace_info& /*trace*/,
                         std::size_t /*index*/) {
    answer.document = export_document(asked, input, options);
  };
  answer.trace = runner.ask_all(write).front();
  answer.backend = runner.finish().backend;
  return answer;
}

}  // namespace memprof
