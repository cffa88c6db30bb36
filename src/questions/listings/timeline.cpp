#include "memprof/viewers.hpp"
#include "questions/answers.hpp"
#include "questions/listings/fields.hpp"
#include "replay/curves/curves.hpp"

namespace memprof::questions {

struct timeline_command final : command_with<timeline_options> {
  description describe() const override {
    return {.name = "timeline",
            .about = "Live bytes over time; the peak is always among the samples",
            .example = "run.xplane.pb --samples 500 --format csv -o memory.csv",
            .more_formats = {"svg"}};
  }

  void add_flags(flag_list& flags) override {
    flags.sampling(_samples, "At most this many; default: 30 in text, else 1000");
    flags.size("--min-size", options.min_bytes, "Leave out smaller events, also of the levels");
    flags.choice("--curve", options.which,
                 {"allocated", "reserved", "peak-allocated", "peak-reserved"},
                 "Default: allocated");
  }

  outcome run(request& call) override {
    options.samples = call.length(_samples, 30, options.samples);
    if (call.form != "svg") return outcome_of(call, timeline(call.or_largest_plan(), options));
    return {.inputs = {export_for_viewer(call.or_largest_plan(), call.output,
                                         {.to = viewer_format::svg, .timeline = options})},
            .reports = outcome::report::losses};
  }

 private:
  std::optional<std::size_t> _samples;
};

template std::unique_ptr<command> make<timeline_command>();

}  // namespace memprof::questions

namespace memprof {

using namespace questions;

result<pool_timeline> timeline(job const& input, timeline_options const& options) {
  return ask_each(input, "The file does not tell how much was reserved.", sample_timelines,
                  options);
}

}  // namespace memprof
