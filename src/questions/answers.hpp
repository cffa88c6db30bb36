#pragma once

#include "job/job_runner.hpp"
#include "memprof/report.hpp"
#include "questions/command.hpp"
#include "render/common_fields.hpp"
#include "render/data/json.hpp"

// What each `question.cpp` builds on. The `fields.hpp` beside it describes its answer, in namespace
// `render`: `for_each_field(answer, field)` for JSON and Python, `add_rows(out, answer)` for CSV
// and Arrow.

namespace memprof::questions {

template <typename Command>
std::unique_ptr<command> make() {
  return std::make_unique<Command>();
}

/// For each public `write`, if `format` is not text.
void write_data(std::ostream& out, auto const& answer, output_format format) {
  if (format == output_format::json) {
    render::write_json(out, answer);
  } else {
    render::write_csv(out, [&](render::table_writer& rows) { add_rows(rows, answer); });
  }
}

/// Keeps an answer for whichever forms the caller then asks for.
template <typename Answer>
outcome outcome_with(std::vector<input_report> inputs, Answer answer, auto... text_style) {
  auto const kept = std::make_shared<Answer const>(std::move(answer));
  return {.inputs = std::move(inputs),
          .write = [=](std::ostream& out,
                       output_format format) { write(out, *kept, format, text_style...); },
          .add_rows = [kept](render::table_writer& rows) { add_rows(rows, *kept); }};
}

template <typename Pool>
outcome outcome_of(request const& call, result<Pool> answer, auto... text_style) {
  std::vector inputs{render::report_of(answer)};
  auto made = outcome_with(std::move(inputs), std::move(answer), text_style...);
  if (call.form == "csv") made.reports = outcome::report::problems;
  return made;
}

/// Asks `pools_of(selected)` of each trace. `if_empty` is the remark for a trace that has pools,
/// but none to show.
template <typename Pool>
result<Pool> ask_each(job const& input, auto pools_of, std::string_view if_empty = {}) {
  return jobs::job_runner{input}.collect<Pool>(
      [&](replay::selected_trace const& selected, trace_info& trace) {
        auto pools = pools_of(selected);
        if (pools.empty() && !selected.pools.empty()) trace.remark = if_empty;
        return pools;
      });
}

inline outcome outcome_of(job_report page) {
  auto const kept = std::make_shared<job_report const>(std::move(page));
  return {.inputs = kept->inputs,
          .write = [kept](std::ostream& out, output_format /*format*/) { write_page(out, *kept); }};
}

}  // namespace memprof::questions
