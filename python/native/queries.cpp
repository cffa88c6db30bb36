#include "bindings.hpp"
#include "memprof/check.hpp"
#include "memprof/growth.hpp"
#include "memprof/oom.hpp"
#include "memprof/ranks.hpp"
#include "memprof/report.hpp"
#include "memprof/whatif.hpp"

namespace memprof::python {
namespace {

using text = std::string_view;
using optional_text = std::optional<std::string>;

rendering render(auto const& answer, auto... style) {
  return {written(answer, output_format::json), written(answer, output_format::text, style...)};
}

/// The JSON is a saved result, and so keeps every site.
rendering render_summaries(result<pool_summary> answer, std::size_t top, bool each) {
  auto json = written(answer, output_format::json);
  return {std::move(json),
          written(with_top_rows(std::move(answer), top), output_format::text, each)};
}

rendering run_analyze(job const& input, text by, std::size_t top, bool each) {
  return render_summaries(analyze(input, {{parse_grouping(by)}}), top, each);
}

/// With `hide_shards`, the parts of a whole job leave no mark of its division.
rendering run_merge(job const& input, std::size_t top, bool each, bool hide_shards) {
  auto merged = merge(input);
  if (hide_shards && merged.shards && merged.shards->is_whole()) merged.shards.reset();
  return render_summaries(std::move(merged), top, each);
}

rendering run_oom(job const& input, text by, std::size_t top) {
  return render(oom(input, {{parse_grouping(by), top}}));
}

rendering run_growth(job const& input, text by, std::size_t top) {
  return render(growth(input, {parse_grouping(by)}), top);
}

rendering run_whatif(job const& input, std::vector<std::string> allocators) {
  return render(whatif(input, {std::move(allocators)}));
}

rendering run_ranks(job const& input, text by, std::size_t top, std::size_t group_size,
                    std::size_t group_stride, optional_text const& min_excess) {
  ranks_options options{{parse_grouping(by), top}, group_size, group_stride};
  if (min_excess) options.min_excess = parse_margin(*min_excess);
  return render(ranks(input, options));
}

rendering run_diff(job const& old_run, job const& new_run, text by, std::size_t top) {
  return render(diff(old_run, new_run, {{parse_grouping(by), top}}));
}

rendering run_check(job const& input, job const* baseline, text by, std::size_t top,
                    optional_text const& max_peak, optional_text const& max_increase) {
  check_options options{{parse_grouping(by), top}};
  if (baseline) options.baseline = *baseline;
  if (max_peak) options.max_peak_bytes = parse_size(*max_peak);
  if (max_increase) options.max_increase = parse_margin(*max_increase);
  return render(check(input, options));
}

job_report run_report(job const& input, job const* baseline, std::size_t samples,
                      std::size_t stacks) {
  report_options const options{samples, stacks};
  return baseline ? report_diff(*baseline, input, {}, options) : report(input, options);
}

std::vector<std::string> provenances_of(job_report const& page) {
  std::vector<std::string> all;
  all.reserve(page.inputs.size());
  for (auto const& input : page.inputs) all.push_back(provenance(input, input.traces));
  return all;
}

nb::bytes html_of(job_report const& page) {
  std::ostringstream out;
  write_page(out, page);
  return nb::bytes{out.view().data(), out.view().size()};
}

auto as_bytes(std::string rendering::* member) {
  return [member](rendering const& answer) {
    return nb::bytes{(answer.*member).data(), (answer.*member).size()};
  };
}

}  // namespace

void bind_queries(nb::module_& module) {
  using nb::arg;
  nb::class_<rendering>(module, "Rendering")
      .def_prop_ro("json", as_bytes(&rendering::json))
      .def_prop_ro("text", as_bytes(&rendering::text));
  nb::class_<job_report>(module, "Page")
      .def_prop_ro("html", html_of)
      .def_prop_ro("provenances", provenances_of);
  module.def("report", run_report, without_gil{}, arg(), arg().none(), arg(), arg());
  module.def("analyze", run_analyze, without_gil{});
  module.def("merge", run_merge, without_gil{});
  module.def("oom", run_oom, without_gil{});
  module.def("growth", run_growth, without_gil{});
  module.def("whatif", run_whatif, without_gil{});
  module.def("diff", run_diff, without_gil{});
  module.def("ranks", run_ranks, without_gil{}, arg(), arg(), arg(), arg(), arg(), arg().none());
  module.def("check", run_check, without_gil{}, arg(), arg().none(), arg(), arg(), arg().none(),
             arg().none());
}

}  // namespace memprof::python
