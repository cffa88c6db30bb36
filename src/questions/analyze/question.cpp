#include "job/options/selection.hpp"
#include "questions/analyze/fields.hpp"
#include "questions/analyze/parts.hpp"
#include "questions/analyze/summary_command.hpp"
#include "questions/answers.hpp"

namespace memprof::questions {
namespace {

void keep_top_of_plan(module_plan& plan, std::size_t top) {
  keep_top(plan.at_peak, top, add_row);
  for (auto& list = plan.buffers; top > 0 && list.blocks.size() > top; list.blocks.pop_back()) {
    ++list.omitted_blocks;
    list.omitted_bytes += list.blocks.back().bytes;
  }
}

}  // namespace

void summary_command::add_flags(flag_list& flags) {
  flags.top(_top);
  flags.on("--each", _each, "Text: every trace in full, not an overview of the job");
}

std::size_t summary_command::rows(request const& call) const {
  call.refuse_in({"json", "csv"}, _each, "--each");
  call.refuse_in({"csv"}, _top > 0U, "--top");
  return call.saves_a_result() ? 0 : call.length(_top, 10);
}

outcome summary_command::present(request const& call, result<pool_summary> answer) const {
  if (!call.form.empty()) return outcome_of(call, std::move(answer), _each);

  // The JSON is a saved result, and so keeps every site. Only the text is cut.
  auto const kept = std::make_shared<summaries>(std::move(answer));
  auto const write_any = [kept, top = _top.value_or(0), each = _each](std::ostream& out,
                                                                      output_format format) {
    if (format != output_format::text) {
      write(out, *kept, format);
      return;
    }
    auto shown = *kept;
    fold_layers(shown, true);
    write(out, with_top_rows(std::move(shown), top), format, each);
  };
  return {.inputs = {report_of(*kept)}, .write = write_any, .add_rows = [kept](table_writer& out) {
            add_rows(out, *kept);
          }};
}

struct analyze_command final : summary_command {
  description describe() const override {
    return {"analyze", "Each pool's peak, and what holds it; for a job, the worst ranks",
            "logs/ --by shape --top 5"};
  }

  void add_flags(flag_list& flags) override {
    flags.by(_rows);
    summary_command::add_flags(flags);
  }

  outcome run(request& call) override {
    _rows.top = rows(call);
    call.refuse_in({"csv"}, _rows.by != breakdown{}.by, "--by");
    call.refuse_in({"csv"}, _rows.only.has_value(), "--category");
    _rows.folds_layers = call.form == "text";
    return present(call, analyze(call.or_largest_plan(), {_rows}));
  }

  void add_classes(python_classes& classes) const override { classes.add<summaries>(); }

 private:
  breakdown _rows;
};

template std::unique_ptr<command> make<analyze_command>();

}  // namespace memprof::questions

namespace memprof {

using namespace questions;

result<pool_summary> analyze(job const& input, analyze_options const& options) {
  auto answer = ask_each(input, {}, [&](selected_trace const& selected) {
    auto const replayed = replay_pools(selected, summary_query(selected), options.rows);
    auto pools = summarize(selected, replayed, options.rows.top);
    add_peak_plans(selected, pools, options.rows);
    return pools;
  });
  answer.selection = describe_selection(input, options.rows);
  return answer;
}

result<pool_summary> with_top_rows(result<pool_summary> answer, std::size_t top) {
  for (auto& trace : answer.traces) {
    for (auto& pool : trace.pools) {
      keep_top(pool.at_peak, top, add_row);
      for (auto& plan : pool.peak_plans) keep_top_of_plan(plan, top);
    }
  }
  return answer;
}

void write(std::ostream& out, result<pool_summary> const& answer, output_format format,
           bool each_trace) {
  if (write_data(out, answer, format)) return;
  each_trace || !needs_overview(answer) ? write_text(out, answer) : write_overview(out, answer);
}

}  // namespace memprof
