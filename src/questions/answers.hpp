#pragma once

#include "job/job_runner.hpp"
#include "memprof/report.hpp"
#include "questions/common.hpp"
#include "questions/registry.hpp"
#include "render/data/json.hpp"

// What each `question.cpp` builds on. The `fields.hpp` beside it describes its answer, in namespace
// `render`: `for_each_field(answer, field)` for JSON and Python, `add_rows(out, answer)` for CSV
// and Arrow.

namespace memprof::questions {

/// The usual base of a command. If Python has a class for its `Answer`, that is generated.
template <typename Options, typename Answer = void>
struct command_with : command {
  void add_classes(python_classes& classes) const override {
    if constexpr (!std::is_void_v<Answer>) classes.add<Answer>();
  }

  Options options;
  std::optional<std::size_t> top;  ///< Its default depends on the form of the output.
};

template <typename Command>
std::unique_ptr<command> make() {
  return std::make_unique<Command>();
}

/// How each public `write` begins. For text, it writes nothing and returns false.
bool write_data(std::ostream& out, auto const& answer, output_format format) {
  if (format == output_format::json) write_json(out, answer);
  if (format == output_format::csv)
    write_csv(out, [&](table_writer& rows) { add_rows(rows, answer); });
  return format != output_format::text;
}

/// Keeps an answer for whichever forms the caller then asks for.
template <typename Answer>
outcome outcome_with(std::vector<input_report> inputs, Answer answer, auto... text_style) {
  auto const kept = std::make_shared<Answer const>(std::move(answer));
  outcome made{.inputs = std::move(inputs)};
  made.write = [=](auto& out, output_format format) { write(out, *kept, format, text_style...); };
  made.add_rows = [kept](table_writer& rows) { add_rows(rows, *kept); };
  return made;
}

template <typename Pool>
outcome outcome_of(request const& call, result<Pool> answer, auto... text_style) {
  std::vector inputs{report_of(answer)};
  auto made = outcome_with(std::move(inputs), std::move(answer), text_style...);
  if (call.form == "csv") made.reports = outcome::report::problems;
  return made;
}

/// Asks `pools_of(selected, options...)` of each trace. `if_empty` is the remark for a trace that
/// has pools, but none to show.
auto ask_each(job const& input, std::string_view if_empty, auto pools_of, auto const&... options) {
  using pools = decltype(pools_of(std::declval<selected_trace>(), options...));
  return job_runner{input}.collect<typename pools::value_type>(
      [&](selected_trace const& selected, trace_info& trace) {
        auto found = pools_of(selected, options...);
        if (found.empty() && !selected.pools.empty()) trace.remark = if_empty;
        return found;
      });
}

inline outcome outcome_of(job_report page) {
  auto const kept = std::make_shared<job_report const>(std::move(page));
  return {.inputs = kept->inputs,
          .write = [kept](std::ostream& out, output_format /*format*/) { write_page(out, *kept); },
          .limits = kept->source_limits};
}

}  // namespace memprof::questions
